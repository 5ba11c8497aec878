#pragma once

#include "launch/step.h"
#include "list/heads.h"

struct comparison {
    struct ump_view view;
    struct ump_order_view order;
    struct ump_heads heads;
    uint32_t *verdict; /* the lowest rank and the lowest list that differ */
};

UMP_STEP(compare_links, struct comparison, c, rank)
{
    const ump_ref ref = c->order.nth_[rank];

    if (!ump_view_live(c->view, ref) ||
        ump_view_next(c->view, ref) != ump_order_after_(c->order, rank))
        ump_atomic_min_u32(&c->verdict[0], rank);
}

UMP_STEP(compare_heads, struct comparison, c, list)
{
    const uint32_t start = ump_order_view_start(c->order, list);
    const bool empty = start == ump_order_view_start(c->order, list + 1);

    if (ump_head_of(&c->heads, list) != (empty ? UMP_NIL : c->order.nth_[start]))
        ump_atomic_min_u32(&c->verdict[1], list);
}
