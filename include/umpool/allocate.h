/*
 * Allocating and freeing in a kernel: from any thread, under any divergence, in the pool that the
 * host uses. The launch or bracket declares the pool with UMP_ALLOCATES or UMP_FREES, or else these
 * calls change nothing and the next ump_wait reports them. A launch visits the nodes that were live
 * when it began, so one thread must not free a node that another has yet to visit.
 */
#ifndef UMPOOL_ALLOCATE_H
#define UMPOOL_ALLOCATE_H

#include <umpool/detail/deal.h>
#include <umpool/view.h>

UMP_INLINE_ void ump_tell_undeclared_(struct ump_view view)
{
    if (view.log_)
        ump_log_error_(view.log_, UMP_WRONG_USE_, 0);
}

/**
 * A new node with undefined contents. UMP_NIL if the pool is full, or if the launch has as many
 * more nodes as it declared; the next ump_wait reports how often.
 */
UMP_INLINE_ ump_ref ump_view_alloc(struct ump_view view)
{
    struct ump_supply_ *supply = (struct ump_supply_ *)view.control_;

    if (!supply) {
        ump_tell_undeclared_(view);
        return UMP_NIL;
    }

    ump_ref ref = ump_deal_slot_(supply);

    if (ref == UMP_NIL && (ref = ump_reuse_slot_(supply)) != UMP_NIL)
        supply->generations[ref] = (uint8_t)(supply->generations[ref] % 255 + 1);
    if (ref == UMP_NIL)
        ump_add_together_(&supply->mishaps.failed_allocs, 1, false);
    else
        ump_set_together_(&view.live[ref / 32], 1u << ref % 32);
    return ref;
}

/**
 * The node's contents are gone at once. UMP_NIL is ignored. A ref that is not live changes nothing,
 * and the next ump_wait reports it.
 */
UMP_INLINE_ void ump_view_free(struct ump_view view, ump_ref ref)
{
    struct ump_supply_ *supply = (struct ump_supply_ *)view.control_;

    if (ref == UMP_NIL)
        return;
    if (!supply) {
        ump_tell_undeclared_(view);
    } else if (ref >= view.slots || !ump_clear_together_(&view.live[ref / 32], 1u << ref % 32)) {
        ump_add_together_(&supply->mishaps.bad_frees, 1, false);
        ump_atomic_exchange_u32(&supply->mishaps.bad_ref, ref);
    } else if (supply->ring_cells) {
        ump_give_slot_(supply, ref);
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
