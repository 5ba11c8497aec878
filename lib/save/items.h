/* The items of a call, checked and put in a file's order. */
#pragma once

#include "save/archive.h"

struct ump_items {
    struct ump_item *item; /* by name */
    uint32_t count;
    struct ump_pool_index *pools;
    size_t pool_count;
};

/* `call` is for messages. Release the items even if it fails. */
ump_status ump_items_take(struct ump_items *items, const char *call, const struct ump_item *given,
                          size_t count);
void ump_items_release(struct ump_items *items);

/* The index of a pool's item, or UMP_NO_ITEM. */
uint32_t ump_items_find(const struct ump_items *items, const struct ump_pool *pool);
