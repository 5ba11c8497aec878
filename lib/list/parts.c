#include "list/parts.h"

ump_status ump_part_check(const char *call, const struct ump_pool *pool, struct ump_part part,
                          size_t alignment)
{
    const size_t stride = pool->head.stride;

    if (!part.size || part.offset >= stride || part.size > stride - part.offset ||
        part.offset % alignment || stride % alignment)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the %zu bytes at offset %zu are misaligned, or are no part of "
                             "the %zu-byte node",
                             call, part.size, part.offset, stride);
    return UMP_OK;
}

static bool overlaps(struct ump_part part, size_t offset, size_t size)
{
    return offset != UMP_NO_LINK && offset < part.offset + part.size && part.offset < offset + size;
}

ump_status ump_part_check_output(const char *call, const struct ump_order *order,
                                 const struct ump_pool *pool, struct ump_part part,
                                 size_t alignment)
{
    const ump_status status = ump_part_check(call, pool, part, alignment);
    const bool on_link = overlaps(part, pool->head.link, sizeof(ump_ref)) ||
                         overlaps(part, pool->head.back_link, sizeof(ump_ref));
    const bool on_heads =
        pool == order->lists.owners && overlaps(part, order->lists.offset, sizeof(struct ump_list));

    if (status || !(on_link || on_heads))
        return status;
    return ump_pool_fail(pool, UMP_ERR_INVALID,
                         "%s: writing %zu bytes at offset %zu would spoil %s", call, part.size,
                         part.offset, on_link ? "a link" : "the heads of the lists");
}
