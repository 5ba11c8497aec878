#pragma once

#include "algo/radix.h"
#include <umpool/field.h>

struct sorting {
    struct ump_view view;
    struct ump_order_view order;
    struct ump_radix radix; /* its values are refs, and its spare keys are free between sorts */
    struct ump_field key;
    bool descending, wide;
    unsigned shift; /* of the half of the key that is being sorted by */
};

/* A number that rises in the order wanted. A narrow key is in the high half, like a wide one's. */
UMP_INLINE_ uint64_t sortable(const struct sorting *s, uint64_t bits)
{
    const uint64_t sign = (uint64_t)1 << 63, magnitude = bits & ~sign;
    const uint64_t infinity = s->wide ? 0x7ff0000000000000 : 0x7f80000000000000;

    if (s->key.type == UMP_FLOAT || s->key.type == UMP_DOUBLE) {
        if (magnitude > infinity)
            return UINT64_MAX;
        bits = bits & sign ? sign - magnitude : sign + magnitude;
    } else if (s->key.type == UMP_INT32 || s->key.type == UMP_INT64) {
        bits ^= sign;
    }
    return s->descending ? ~bits : bits;
}

UMP_INLINE_ uint32_t key_half(const struct sorting *s, ump_ref ref)
{
    const void *at = (const char *)ump_view_at(s->view, ref) + s->key.offset;
    const uint64_t bits = s->wide ? *(const uint64_t *)at : (uint64_t) * (const uint32_t *)at << 32;

    return (uint32_t)(sortable(s, bits) >> s->shift);
}

UMP_STEP(sort_read_nodes, struct sorting, s, i)
{
    s->radix.pairs.keys[i] = key_half(s, s->radix.pairs.values[i]);
}

UMP_STEP(sort_read_slots, struct sorting, s, slot)
{
    if (ump_view_live(s->view, slot))
        s->radix.spare.keys[slot] = key_half(s, slot);
}

UMP_STEP(sort_gather_keys, struct sorting, s, i)
{
    s->radix.pairs.keys[i] = s->radix.spare.keys[s->radix.pairs.values[i]];
}

/* By rank, since neighbours then search along the same path. */
UMP_STEP(sort_find_lists, struct sorting, s, rank)
{
    s->radix.spare.keys[rank] = ump_order_view_list_of(s->order, rank);
}

UMP_STEP(sort_gather_lists, struct sorting, s, i)
{
    s->radix.pairs.keys[i] = s->radix.spare.keys[s->order.rank_[s->radix.pairs.values[i]]];
}

UMP_STEP(reverse_lists, struct ump_order_view, order, rank)
{
    const uint32_t list = ump_order_view_list_of(*order, rank);
    const uint32_t opposite = order->starts_[list + 1] - 1 - (rank - order->starts_[list]);

    if (rank < opposite) {
        const ump_ref ref = order->nth_[rank];

        order->nth_[rank] = order->nth_[opposite];
        order->nth_[opposite] = ref;
    }
}
