#pragma once

#include "launch/step.h"

struct parting {
    struct ump_view view;
    struct ump_order_view order;
    uint32_t *before;      /* how many nodes pass before each rank, and before the length */
    ump_ref *nth;          /* the new one. Nodes that are removed follow those that stay. */
    struct ump_list *ends; /* of the removed nodes */
    struct ump_list onto;  /* the list that they are appended to */
    uint32_t passed;
};

UMP_INLINE_ bool passes(const struct parting *p, uint32_t rank)
{
    return p->before[rank + 1] != p->before[rank];
}

UMP_STEP(part_within_lists, struct parting, p, rank)
{
    const uint32_t list = ump_order_view_list_of(p->order, rank), start = p->order.starts_[list];
    const uint32_t earlier = p->before[rank] - p->before[start];
    const uint32_t later = p->before[p->order.starts_[list + 1]] - p->before[rank];

    p->nth[passes(p, rank) ? start + earlier : rank + later] = p->order.nth_[rank];
}

UMP_STEP(part_from_lists, struct parting, p, rank)
{
    const uint32_t kept = p->order.length - p->passed, earlier = p->before[rank];

    p->nth[passes(p, rank) ? kept + earlier : rank - earlier] = p->order.nth_[rank];
}

/* One index more than there are lists. */
UMP_STEP(part_shorten_lists, struct parting, p, list)
{
    p->order.starts_[list] -= p->before[p->order.starts_[list]];
}

UMP_INLINE_ bool is_outside(const struct parting *p, ump_ref ref)
{
    return ump_view_live(p->view, ref) && ump_order_view_rank(p->order, ref) == UMP_NO_RANK;
}

/* Copies `onto` to `ends` if it is a list that nodes can be appended to, and else clears that. */
UMP_STEP(part_check_onto, struct parting, p, only)
{
    const bool sound = is_outside(p, p->onto.head) && is_outside(p, p->onto.tail) &&
                       ump_view_next(p->view, p->onto.tail) == UMP_NIL;

    p->ends[only].head = sound ? p->onto.head : UMP_NIL;
    p->ends[only].tail = sound ? p->onto.tail : UMP_NIL;
}

UMP_STEP(part_link_removed, struct parting, p, i)
{
    const ump_ref *at = &p->nth[p->order.length - p->passed + i];
    const bool first = i == 0, last = i + 1 == p->passed;

    *ump_view_link_(p->view, *at, p->view.link) = last ? UMP_NIL : at[1];
    if (p->view.back_link != UMP_NO_LINK)
        *ump_view_link_(p->view, *at, p->view.back_link) = first ? p->onto.tail : at[-1];
    if (first && p->onto.tail)
        *ump_view_link_(p->view, p->onto.tail, p->view.link) = *at;
    if (first)
        p->ends->head = p->onto.head ? p->onto.head : *at;
    if (last)
        p->ends->tail = *at;
}

UMP_STEP(part_free_removed, struct parting, p, i)
{
    const ump_ref ref = p->nth[p->order.length - p->passed + i];

    ump_atomic_and_u32(&p->view.live[ref / 32], ~(1u << ref % 32));
}
