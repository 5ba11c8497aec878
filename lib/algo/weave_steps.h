#pragma once

#include "algo/heads.h"
#include "launch/step.h"

struct weaving {
    struct ump_view view;
    struct ump_order_view order;
    struct ump_heads heads;
};

/* One index more than there are lists. Of lists that start together, the last marks the rank. */
UMP_STEP(weave_firsts, struct weaving, w, list)
{
    const uint32_t start = w->order.starts_[list];

    if (list == w->order.lists || w->order.starts_[list + 1] != start)
        ump_atomic_or_u32(&w->order.firsts_[start / 32], 1u << start % 32);
}

/* A single list is spared the random access to firsts_. */
UMP_INLINE_ ump_ref neighbour(const struct weaving *w, uint32_t gap, uint32_t rank)
{
    const bool ends = w->order.lists == 1 ? gap == 0 || gap == w->order.length
                                          : ump_order_is_first_(w->order, gap);

    return ends ? UMP_NIL : w->order.nth_[rank];
}

/* The read brings the sector into a GPU's cache, so that the write does not leave a partial one. */
UMP_INLINE_ void set_link(const struct weaving *w, ump_ref ref, uint32_t offset, ump_ref to)
{
    ump_ref *link = ump_view_link_(w->view, ref, offset);

#ifdef __CUDA_ARCH__
    if (*link == to)
        return;
#endif
    *link = to;
}

UMP_INLINE_ void link_node(const struct weaving *w, ump_ref ref, uint32_t rank)
{
    const ump_ref next = neighbour(w, rank + 1, rank + 1);

    if (w->view.back_link != UMP_NO_LINK)
        set_link(w, ref, w->view.back_link, neighbour(w, rank, rank - 1));
    set_link(w, ref, w->view.link, next);
}

UMP_STEP(weave_by_rank, struct weaving, w, rank)
{
    link_node(w, w->order.nth_[rank], rank);
}

/* The word of nth_ that shows membership lies between the two that are needed anyway. */
UMP_STEP(weave_by_slot, struct weaving, w, slot)
{
    const uint32_t rank = ump_order_view_rank(w->order, slot);

    if (rank != UMP_NO_RANK)
        link_node(w, slot, rank);
}

UMP_STEP(weave_heads, struct weaving, w, list)
{
    struct ump_list *ends = ump_heads_at(&w->heads, list);
    const uint32_t start = w->order.starts_[list], end = w->order.starts_[list + 1];

    if (!ends)
        return;
    ends->head = start < end ? w->order.nth_[start] : UMP_NIL;
    ends->tail = start < end ? w->order.nth_[end - 1] : UMP_NIL;
}
