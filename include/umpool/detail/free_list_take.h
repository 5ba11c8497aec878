/* How threads take slots from a free list, and give them back. */
#ifndef UMPOOL_DETAIL_FREE_LIST_TAKE_H
#define UMPOOL_DETAIL_FREE_LIST_TAKE_H

#include <umpool/detail/free_list.h>
#include <umpool/detail/warp_atomics.h>

#define UMP_ONE_CREDIT_ (((uint64_t)1 << 32) + 1)

/* The chain mostly runs through freed nodes, whose members have other types. */
typedef ump_ref ump_chain_link_ __attribute__((may_alias));

/* The same for a warp, and different from call to call, so that the stripes advance together. */
UMP_INLINE_ uint32_t ump_chance_(void)
{
#ifdef __CUDA_ARCH__
    uint32_t mixed = ((uint32_t)clock() + (blockIdx.x << 12)) * 0x9e3779b1u;

    return (mixed ^ mixed >> 15) * 0x85ebca6bu >> 24;
#else
    static __thread uint32_t calls;

    return ++calls * 0x9e3779b1u >> 24;
#endif
}

UMP_INLINE_ uint64_t ump_load_u64_(const uint64_t *source)
{
#ifdef __CUDA_ARCH__
    return *(const volatile uint64_t *)source;
#else
    return __atomic_load_n(source, __ATOMIC_RELAXED);
#endif
}

/* It sees what was written before the value was released, at less cost than a fence. */
UMP_INLINE_ uint64_t ump_acquire_u64_(const uint64_t *source)
{
#ifdef __CUDA_ARCH__
    uint64_t value;

    asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(value) : "l"(source) : "memory");
    return value;
#else
    return __atomic_load_n(source, __ATOMIC_ACQUIRE);
#endif
}

UMP_INLINE_ bool ump_replace_u64_(uint64_t *target, uint64_t old, uint64_t value, bool releases)
{
#ifdef __CUDA_ARCH__
    uint64_t found;

    if (!releases)
        return atomicCAS((unsigned long long *)target, old, value) == old;
    asm volatile("atom.release.gpu.cas.b64 %0, [%1], %2, %3;"
                 : "=l"(found)
                 : "l"(target), "l"(old), "l"(value)
                 : "memory");
    return found == old;
#else
    (void)releases;
    return __atomic_compare_exchange_n(target, &old, value, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
#endif
}

/* On a GPU a cached value will do, and saves every allocation a trip to memory. */
UMP_INLINE_ bool ump_seems_spent_(const struct ump_free_list_ *free_list)
{
#ifdef __CUDA_ARCH__
    return free_list->spent;
#else
    return ump_atomic_load_u32(&free_list->spent);
#endif
}

/* UMP_NIL once all are dealt. */
UMP_INLINE_ ump_ref ump_take_vacant_slot_(struct ump_free_list_ *free_list)
{
    const uint32_t stripes = free_list->stripes, start = ump_chance_();

    if (ump_seems_spent_(free_list))
        return UMP_NIL;
    for (uint32_t i = 0; i < stripes; i++) {
        const uint32_t stripe = (start + i) & (stripes - 1);
        const uint64_t dealt = ump_warp_add_(&free_list->stripe[stripe].dealt.value, 1, true);
        const uint64_t ticket = (dealt / 32 * stripes + stripe) * 32 + dealt % 32;

        if (ticket < free_list->tickets)
            return (uint32_t)ticket < free_list->hole_count
                       ? free_list->holes[ticket]
                       : free_list->first_fresh + ((uint32_t)ticket - free_list->hole_count);
    }
#ifdef __CUDA_ARCH__
    free_list->spent = 1;
#else
    __atomic_store_n(&free_list->spent, 1, __ATOMIC_RELAXED);
#endif
    return UMP_NIL;
}

UMP_INLINE_ volatile ump_chain_link_ *ump_below_(const struct ump_free_list_ *free_list,
                                                 ump_ref ref)
{
    return (ump_chain_link_ *)(void *)(free_list->chain + (size_t)ref * free_list->chain_stride);
}

UMP_INLINE_ uint64_t *ump_next_cell_(struct ump_free_list_ *free_list, uint32_t stripe,
                                     struct ump_counter_ *place)
{
    const uint32_t cells = free_list->ring_cells;

    return &free_list->cells[stripe * cells +
                             ((uint32_t)ump_warp_add_(&place->value, 1, true) & (cells - 1))];
}

UMP_INLINE_ void ump_give_slot_(struct ump_free_list_ *free_list, ump_ref ref)
{
    const uint32_t stripe = ump_chance_() % UMP_STRIPES_;
    uint64_t *cell = ump_next_cell_(free_list, stripe, &free_list->stripe[stripe].given), seen;

    do {
        seen = ump_load_u64_(cell);
        *ump_below_(free_list, ref) = (ump_ref)seen;
        /* The node's next owner must not see this thread's last writes arrive late. */
    } while (!ump_replace_u64_(cell, seen, ((seen >> 32) + 1) << 32 | ref, true));
    ump_warp_add_(&free_list->stripe[stripe].credit.value, UMP_ONE_CREDIT_, false);
}

/* The caller has a credit, so if its cell is empty, a running thread is about to fill it. */
UMP_INLINE_ ump_ref ump_take_slot_(struct ump_free_list_ *free_list, uint32_t stripe)
{
    for (uint64_t *cell = ump_next_cell_(free_list, stripe, &free_list->stripe[stripe].taken);;) {
        const uint64_t seen = ump_acquire_u64_(cell);
        const ump_ref top = (ump_ref)seen;

        if (top == UMP_NIL)
            continue;
        /* If another thread has the node by now, the link is rubbish, but the cell has changed. */
        if (ump_replace_u64_(cell, seen, seen - top + *ump_below_(free_list, top), false))
            return top;
    }
}

/*
 * A slot that this launch has freed, or UMP_NIL. Credit can move from ring to ring behind a
 * thread's back, so it gives up only after a round in which none rose.
 */
UMP_INLINE_ ump_ref ump_reuse_slot_(struct ump_free_list_ *free_list)
{
    const uint32_t start = ump_chance_();
    uint64_t rises = 0, rises_before = 0;

    for (uint32_t i = 1;; i++) {
        const uint32_t stripe = (start + i) % UMP_STRIPES_;
        uint64_t *credit = &free_list->stripe[stripe].credit.value;
        const uint64_t seen = ump_load_u64_(credit);

        if ((int32_t)seen > 0) {
            if ((int32_t)ump_warp_add_(credit, UINT64_MAX, true) > 0)
                return ump_take_slot_(free_list, stripe);
            ump_warp_add_(credit, UMP_ONE_CREDIT_, false);
        }
        rises += seen - (uint64_t)(int32_t)seen;
        if (i % UMP_STRIPES_)
            continue;
        if (rises == rises_before)
            return UMP_NIL;
        rises_before = rises;
        rises = 0;
    }
}

#endif
