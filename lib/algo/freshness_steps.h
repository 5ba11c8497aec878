#pragma once

#include "algo/steps.h"
#include "launch/step.h"

struct comparison {
    struct ump_view view;
    struct ump_order_view order;
    struct ump_heads heads;
    uint32_t *differs;
    bool links_too;
};

UMP_INLINE_ void compare_link(const struct comparison *c, ump_ref ref, uint32_t rank)
{
    if (!ump_view_live(c->view, ref) ||
        ump_view_next(c->view, ref) != ump_order_after_(c->order, rank))
        ump_log_flag_(c->differs);
}

UMP_STEP(compare_links_by_rank, struct comparison, c, rank)
{
    compare_link(c, c->order.nth_[rank], rank);
}

/* This reads the nodes in sequence, and makes its random accesses in the order's dense arrays. */
UMP_STEP(compare_links_by_slot, struct comparison, c, slot)
{
    const uint32_t rank = ump_order_view_rank(c->order, slot);

    if (rank != UMP_NO_RANK)
        compare_link(c, slot, rank);
}

/* A new owner counts even if its list is empty, since it needs a place among the results. */
UMP_STEP(compare_heads, struct comparison, c, list)
{
    const uint32_t start = ump_order_view_start(c->order, list);
    const bool empty = start == ump_order_view_start(c->order, list + 1);

    if (ump_head_of(&c->heads, list) != (empty ? UMP_NIL : c->order.nth_[start]) ||
        (list >= c->order.lists && ump_heads_at(&c->heads, list)))
        ump_log_flag_(c->differs);
}
