/*
 * Warp-aggregated atomics. A GPU serialises atomics to one address, so one lane acts for its peers.
 * They join whichever threads happen to arrive together, so they suit any divergence.
 */
#ifndef UMPOOL_DETAIL_WARP_ATOMICS_H
#define UMPOOL_DETAIL_WARP_ATOMICS_H

#include <umpool/atomic.h>

#ifdef __CUDA_ARCH__
static inline __device__ unsigned ump_rank_among_(unsigned peers)
{
    unsigned lower;

    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower));
    return __popc(peers & lower);
}
#endif

/* Adds `step` for each thread. Without `tell` the result means nothing, and nobody waits for it. */
UMP_INLINE_ uint64_t ump_warp_add_(uint64_t *counter, uint64_t step, bool tell)
{
#ifdef __CUDA_ARCH__
    const unsigned active = __activemask(), peers = __match_any_sync(active, (uintptr_t)counter);
    const unsigned rank = ump_rank_among_(peers);
    unsigned long long first = 0;

    if (!rank)
        first = ump_atomic_add_u64(counter, step * __popc(peers));
    if (tell)
        return __shfl_sync(active, first, __ffs(peers) - 1) + step * rank;
    __syncwarp(active);
    return 0;
#else
    (void)tell;
    return ump_atomic_add_u64(counter, step);
#endif
}

#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
struct ump_joint_bits_ {
    unsigned leader; /* the lane that makes the atomic */
    uint32_t bits;
};

/*
 * Joins the threads that name the first two words, as a run of slots lies in no more. The others go
 * alone, as do those that name a bit twice. Every collective takes the whole of `active`: with a
 * mask for each word, an H100 under divergence gave some threads a wrong result.
 */
static inline __device__ ump_joint_bits_ ump_join_bits_(unsigned active, const uint32_t *word,
                                                        uint32_t bit)
{
    ump_joint_bits_ joint = { ump_rank_among_(~0u), bit };

    for (unsigned round = 0, left = active; round < 2 && left; round++) {
        const unsigned first = __ffs(left) - 1;
        const bool joins = (uintptr_t)word == __shfl_sync(active, (uintptr_t)word, first);
        const uint32_t bits = __reduce_or_sync(active, joins ? bit : 0);
        const unsigned peers = __ballot_sync(active, joins);

        if (joins && __popc(bits) == __popc(peers))
            joint = { first, bits };
        left &= ~peers;
    }
    return joint;
}
#endif

UMP_INLINE_ void ump_warp_set_(uint32_t *word, uint32_t bit)
{
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
    const unsigned active = __activemask();
    const ump_joint_bits_ joint = ump_join_bits_(active, word, bit);

    if (joint.leader == ump_rank_among_(~0u))
        ump_atomic_or_u32(word, joint.bits);
    __syncwarp(active);
#else
    ump_atomic_or_u32(word, bit);
#endif
}

/* Whether the bit was set. Of threads that name the same one, only one is told so. */
UMP_INLINE_ bool ump_warp_clear_(uint32_t *word, uint32_t bit)
{
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
    const unsigned active = __activemask();
    const ump_joint_bits_ joint = ump_join_bits_(active, word, bit);
    const uint32_t old =
        joint.leader == ump_rank_among_(~0u) ? ump_atomic_and_u32(word, ~joint.bits) : 0;

    return __shfl_sync(active, old, joint.leader) & bit;
#else
    return ump_atomic_and_u32(word, ~bit) & bit;
#endif
}

#endif
