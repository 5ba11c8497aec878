/*
 * Atomics that the threads of a warp make as one, since a GPU takes those to one address in turn.
 * They join whichever threads happen to arrive together, so they suit any divergence.
 */
#ifndef UMPOOL_DETAIL_TOGETHER_H
#define UMPOOL_DETAIL_TOGETHER_H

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
UMP_INLINE_ uint64_t ump_add_together_(uint64_t *counter, uint64_t step, bool tell)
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

UMP_INLINE_ void ump_set_together_(uint32_t *word, uint32_t bit)
{
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
    const unsigned active = __activemask(), peers = __match_any_sync(active, (uintptr_t)word);
    const unsigned bits = __reduce_or_sync(peers, bit);

    if (!ump_rank_among_(peers))
        ump_atomic_or_u32(word, bits);
    __syncwarp(active);
#else
    ump_atomic_or_u32(word, bit);
#endif
}

/* Whether the bit was set. Of threads that name the same one, only one is told so. */
UMP_INLINE_ bool ump_clear_together_(uint32_t *word, uint32_t bit)
{
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
    const unsigned active = __activemask(), peers = __match_any_sync(active, (uintptr_t)word);
    const unsigned bits = __reduce_or_sync(peers, bit);
    const bool alone = __popc(bits) != __popc(peers);
    unsigned old = 0;

    if (alone || !ump_rank_among_(peers))
        old = ump_atomic_and_u32(word, ~(alone ? bit : bits));
    __syncwarp(active);

    const unsigned firsts = __shfl_sync(active, old, __ffs(peers) - 1);

    return (alone ? old : firsts) & bit;
#else
    return ump_atomic_and_u32(word, ~bit) & bit;
#endif
}

#endif
