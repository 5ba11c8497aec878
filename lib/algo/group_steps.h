#pragma once

#include "algo/heads.h"
#include "algo/radix.h"
#include <umpool/field.h>

struct group_result {
    uint64_t key;   /* of the stray */
    uint32_t stray; /* the lowest ref whose key is no list's, or UINT32_MAX */
    uint32_t length;
};

struct grouping {
    struct ump_view view;
    struct ump_order_view order;
    struct ump_heads heads;
    struct ump_radix radix;
    struct ump_field key;
    struct group_result *result;
};

/* A negative one is beyond any list. */
UMP_INLINE_ uint64_t index_in(const struct grouping *g, ump_ref ref)
{
    const void *at = (const char *)ump_view_at(g->view, ref) + g->key.offset;

    if (g->key.type == UMP_INT32)
        return (uint64_t)(int64_t) * (const int32_t *)at;
    return g->key.type == UMP_UINT32 ? *(const uint32_t *)at : *(const uint64_t *)at;
}

/* Free slots sort behind the last list. */
UMP_STEP(group_read, struct grouping, g, slot)
{
    const bool live = ump_view_live(g->view, slot);
    const uint64_t list = live ? index_in(g, slot) : g->order.lists;
    const bool found = list < g->order.lists && ump_heads_at(&g->heads, (uint32_t)list);

    if (live && !found)
        ump_atomic_min_u32(&g->result->stray, slot);
    g->radix.pairs.keys[slot] = found ? (uint32_t)list : g->order.lists;
    g->radix.pairs.values[slot] = slot;
}

/* One index more than there are lists. */
UMP_STEP(group_measure, struct grouping, g, list)
{
    uint32_t low = 0, high = g->view.slots;

    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;

        if (g->radix.pairs.keys[middle] < list)
            low = middle + 1;
        else
            high = middle;
    }
    g->order.starts_[list] = low;
    if (list < g->order.lists)
        return;
    g->result->length = low;
    if (g->result->stray != UINT32_MAX)
        g->result->key = index_in(g, g->result->stray);
}
