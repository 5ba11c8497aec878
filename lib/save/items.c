#include "save/items.h"

#include "base/log.h"
#include <stdlib.h>

struct ump_pool_index {
    uintptr_t pool;
    uint32_t item;
};

#define REFUSE(format, ...) ump_fail(UMP_ERR_INVALID, "%s: " format, call, __VA_ARGS__)

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct ump_item *)a)->name, ((const struct ump_item *)b)->name);
}

static int compare_pools(const void *a, const void *b)
{
    const struct ump_pool_index *left = a, *right = b;

    return (left->pool > right->pool) - (left->pool < right->pool);
}

static ump_status check_item(const char *call, const struct ump_item *item, size_t index)
{
    if (!item->name || !ump_name_is_good(item->name, strlen(item->name)))
        return REFUSE("item %zu needs a name of 1 to %d bytes, with no control character", index,
                      UMP_MOST_NAME_BYTES);
    if (item->kind < UMP_KIND_POOL || item->kind > UMP_KIND_DATA)
        return REFUSE("item '%s' is of no known kind; use the UMP_ITEM macros", item->name);
    if (item->kind != UMP_KIND_DATA && !item->pool)
        return REFUSE("the pool of item '%s' is NULL", item->name);
    if (item->kind != UMP_KIND_POOL && item->count && !item->data)
        return REFUSE("the address of item '%s' is NULL", item->name);
    if (item->count > PTRDIFF_MAX / ump_kind_unit(item->kind))
        return REFUSE("the count of item '%s', %zu, overflows", item->name, item->count);
    return UMP_OK;
}

static ump_status check_together(const char *call, const struct ump_items *items)
{
    const struct ump_item *item = items->item;

    for (size_t i = 1; i < items->pool_count; i++)
        if (items->pools[i - 1].pool == items->pools[i].pool)
            return REFUSE("items '%s' and '%s' are the same pool",
                          item[items->pools[i - 1].item].name, item[items->pools[i].item].name);
    for (size_t i = 0; i < items->count; i++) {
        if (i && !compare_names(&item[i - 1], &item[i]))
            return REFUSE("two items are named '%s'", item[i].name);
        if (ump_kind_has_refs(item[i].kind) && ump_items_find(items, item[i].pool) == UMP_NO_ITEM)
            return REFUSE("the pool of item '%s' is not among the items; add UMP_ITEM_POOL",
                          item[i].name);
    }
    return UMP_OK;
}

ump_status ump_items_take(struct ump_items *items, const char *call, const struct ump_item *given,
                          size_t count)
{
    *items = (struct ump_items){ 0 };
    if (!count || count > UMP_NO_ITEM)
        return REFUSE("there are %s items", count ? "too many" : "no");
    for (size_t i = 0; i < count; i++) {
        const ump_status status = check_item(call, &given[i], i);

        if (status)
            return status;
    }
    items->item = malloc(count * sizeof *items->item);
    items->pools = malloc(count * sizeof *items->pools);
    if (!items->item || !items->pools)
        return ump_fail(UMP_ERR_NOMEM, "%s: out of memory", call);
    items->count = (uint32_t)count;
    memcpy(items->item, given, count * sizeof *given);
    qsort(items->item, count, sizeof *given, compare_names);
    for (uint32_t i = 0; i < count; i++)
        if (items->item[i].kind == UMP_KIND_POOL)
            items->pools[items->pool_count++] =
                (struct ump_pool_index){ (uintptr_t)items->item[i].pool, i };
    qsort(items->pools, items->pool_count, sizeof *items->pools, compare_pools);
    return check_together(call, items);
}

void ump_items_release(struct ump_items *items)
{
    free(items->item);
    free(items->pools);
}

uint32_t ump_items_find(const struct ump_items *items, const struct ump_pool *pool)
{
    const struct ump_pool_index key = { .pool = (uintptr_t)pool };
    const struct ump_pool_index *found =
        bsearch(&key, items->pools, items->pool_count, sizeof key, compare_pools);

    return found ? found->item : UMP_NO_ITEM;
}
