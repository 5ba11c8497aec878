#include "launch/field.h"

#include "pool/pool.h"

ump_status ump_field_check(const char *call, const struct ump_pool *pool, struct ump_field field)
{
    const size_t size = ump_type_size(field.type), stride = pool->head.stride;

    if (field.type < UMP_INT32 || field.type > UMP_DOUBLE)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the field at offset %zu must be a 32- or 64-bit integer, a float "
                             "or a double",
                             call, field.offset);
    if (field.offset >= stride || field.offset % size || stride % size)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the field at offset %zu is misaligned, or is no part of the "
                             "%zu-byte node",
                             call, field.offset, stride);
    return UMP_OK;
}
