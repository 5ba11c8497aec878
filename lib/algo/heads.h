/* The struct ump_list of each list of an order, as steps see them. */
#pragma once

#include <umpool/view.h>

struct ump_heads {
    char *base;
    const uint32_t *live; /* the owners' bitmap, or NULL for an array */
    uint32_t stride, count;
};

/* NULL where there is no owner, which stands for an empty list. */
UMP_INLINE_ struct ump_list *ump_heads_at(const struct ump_heads *heads, uint32_t list)
{
    if (list >= heads->count || (heads->live && !(heads->live[list / 32] >> list % 32 & 1)))
        return NULL;
    return (struct ump_list *)(heads->base + (size_t)list * heads->stride);
}

UMP_INLINE_ ump_ref ump_head_of(const struct ump_heads *heads, uint32_t list)
{
    const struct ump_list *at = ump_heads_at(heads, list);

    return at ? at->head : UMP_NIL;
}
