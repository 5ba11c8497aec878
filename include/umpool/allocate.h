/*
 * Allocating and freeing in a kernel: from any thread, under any divergence, in the pool that the
 * host uses. The launch or bracket declares the pool with UMP_ALLOCATES or UMP_FREES. It visits the
 * nodes that were live when it began, so one thread must not free a node that another has yet to
 * visit.
 */
#ifndef UMPOOL_ALLOCATE_H
#define UMPOOL_ALLOCATE_H

#include <umpool/atomic.h>
#include <umpool/detail/supply.h>

#ifdef __CUDACC__
#include <stdio.h>
#endif

UMP_EXTERN_C_ UMP_API void ump_undeclared_(void);

UMP_INLINE_ void ump_tell_undeclared_(void)
{
#ifdef __CUDA_ARCH__
    static unsigned told;

    if (!atomicExch(&told, 1))
        printf("umpool: error: a kernel allocates or frees without UMP_ALLOCATES or UMP_FREES\n");
#else
    ump_undeclared_();
#endif
}

/* Adds `step` for each thread, with one atomic for those of a warp that name the same counter. */
UMP_INLINE_ uint32_t ump_count_together_(uint32_t *counter, uint32_t step)
{
#ifdef __CUDA_ARCH__
    const unsigned peers = __match_any_sync(__activemask(), (uintptr_t)counter);
    unsigned lane, first = 0;

    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    const unsigned before = __popc(peers & ((1u << lane) - 1));

    if (!before)
        first = atomicAdd(counter, step * __popc(peers));
    return __shfl_sync(peers, first, __ffs(peers) - 1) + step * before;
#else
    return ump_atomic_add_u32(counter, step);
#endif
}

/* The same for a warp, and different from call to call, so that the stripes advance together. */
UMP_INLINE_ uint32_t ump_chance_(void)
{
#ifdef __CUDA_ARCH__
    return ((uint32_t)clock() + blockIdx.x) * 0x9e3779b1u >> 16;
#else
    return 0;
#endif
}

UMP_INLINE_ bool ump_claim_slot_(struct ump_view view, ump_ref ref)
{
    return !(ump_atomic_or_u32(&view.live[ref / 32], 1u << ref % 32) >> ref % 32 & 1);
}

UMP_INLINE_ ump_ref ump_ticket_slot_(const struct ump_supply_ *supply, uint32_t ticket)
{
    return ticket < supply->hole_count ? supply->holes[ticket]
                                       : supply->first_fresh + (ticket - supply->hole_count);
}

UMP_INLINE_ uint64_t ump_stripe_ticket_(uint32_t stripes, uint32_t stripe, uint32_t dealt)
{
    return ((uint64_t)(dealt / 32) * stripes + stripe) * 32 + dealt % 32;
}

/* UMP_NIL once all are dealt. */
UMP_INLINE_ ump_ref ump_deal_slot_(struct ump_supply_ *supply)
{
    const uint32_t stripes = supply->stripes, tickets = supply->tickets, start = ump_chance_();

    for (uint32_t i = 0; i < stripes; i++) {
        const uint32_t stripe = (start + i) & (stripes - 1);
        uint32_t *counter = &supply->dealt[stripe].value;
        const uint64_t ticket =
            ump_stripe_ticket_(stripes, stripe, ump_count_together_(counter, 1));

        if (ticket < tickets)
            return ump_ticket_slot_(supply, (uint32_t)ticket);
        /* Taken back, or a long run of refusals would wrap the counter. */
        ump_count_together_(counter, UINT32_MAX);
    }
    return UMP_NIL;
}

/* The caller is owed a slot, so one is vacant. Those that were dealt are the likeliest. */
UMP_INLINE_ ump_ref ump_search_slot_(struct ump_view view, const struct ump_supply_ *supply,
                                     uint32_t seed)
{
    const uint32_t last = (view.slots - 1) / 32;
    const ump_ref start =
        supply->tickets ? ump_ticket_slot_(supply, seed * 0x9e3779b1u % supply->tickets) : 0;

    for (uint32_t word = start / 32, turn = start % 32;; word = word == last ? 0 : word + 1) {
        uint32_t vacant = ~ump_atomic_load_u32(&view.live[word]) & (word ? ~0u : ~1u);

        if (word == last)
            vacant &= ~0u >> (31 - (view.slots - 1) % 32);
        for (uint32_t i = 0; vacant && i < 32; i++) {
            const uint32_t bit = (turn + i) % 32;

            if (vacant >> bit & 1 && ump_claim_slot_(view, word * 32 + bit))
                return word * 32 + bit;
        }
    }
}

/* The count of freed slots dips below zero by at most the number of running threads. */
UMP_INLINE_ bool ump_is_credit_(uint32_t count)
{
    return count && count < UINT32_MAX - (1u << 24);
}

/**
 * A new node with undefined contents. UMP_NIL if the pool is full, or if the launch has as many
 * more nodes as it declared; the next ump_wait reports how often.
 */
UMP_INLINE_ ump_ref ump_view_alloc(struct ump_view view)
{
    struct ump_supply_ *supply = (struct ump_supply_ *)view.control_;

    if (!supply) {
        ump_tell_undeclared_();
        return UMP_NIL;
    }

    ump_ref ref = ump_deal_slot_(supply);
    uint32_t *freed = &supply->freed.value, seed = ref;

    if (ref && ump_claim_slot_(view, ref))
        return ref;
    /* With a ticket whose slot a search has taken, that search's slot is left. */
    if (!ref) {
        const bool tried = ump_is_credit_(ump_atomic_load_u32(freed));

        seed = tried ? ump_count_together_(freed, UINT32_MAX) : 0;
        if (!ump_is_credit_(seed)) {
            if (tried)
                ump_count_together_(freed, 1);
            ump_atomic_add_u64(&supply->mishaps.failed_allocs, 1);
            return UMP_NIL;
        }
    }
    ref = ump_search_slot_(view, supply, seed + (ump_chance_() << 8));
    ump_atomic_fence();
    return ref;
}

/** UMP_NIL is ignored. A ref that is not live changes nothing, and the next ump_wait reports it. */
UMP_INLINE_ void ump_view_free(struct ump_view view, ump_ref ref)
{
    struct ump_supply_ *supply = (struct ump_supply_ *)view.control_;
    const uint32_t mask = 1u << ref % 32;

    if (!supply)
        ump_tell_undeclared_();
    if (!supply || ref == UMP_NIL)
        return;
    /* The node's next owner must not see this thread's last writes arrive late. */
    if (supply->reuses)
        ump_atomic_fence();
    if (ref >= view.slots || !(ump_atomic_and_u32(&view.live[ref / 32], ~mask) & mask)) {
        ump_atomic_add_u64(&supply->mishaps.bad_frees, 1);
        ump_atomic_exchange_u32(&supply->mishaps.bad_ref, ref);
    } else if (supply->reuses) {
        ump_count_together_(&supply->freed.value, 1);
    }
}

/**
 * Pushes a node onto a list that other threads push onto too, without a lock. The list is whole
 * only when the launch ends, so it may not be popped, walked or changed otherwise in the same
 * launch.
 */
UMP_INLINE_ void ump_view_push_shared(struct ump_view view, struct ump_list *list, ump_ref ref)
{
    if (view.back_link != UMP_NO_LINK) {
        *ump_view_link_(view, ref, view.back_link) = UMP_NIL;
        ump_atomic_fence();
    }

    const ump_ref next = ump_atomic_exchange_u32(&list->head, ref);

    *ump_view_link_(view, ref, view.link) = next;
    if (next == UMP_NIL) {
        list->tail = ref;
    } else if (view.back_link != UMP_NO_LINK) {
        ump_atomic_fence();
        *ump_view_link_(view, next, view.back_link) = ref;
    }
}

#endif
