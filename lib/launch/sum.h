/* The kernel of ump_sum. Each part of the range has its own total, so no order can vary. */
#pragma once

#include <umpool/detail/job.h>
#include <umpool/field.h>

struct ump_sum_args {
    struct ump_field field;
    uint32_t words_per_part;
    double *totals;
};

UMP_INLINE_ size_t ump_type_size(enum ump_type type)
{
    return type == UMP_INT64 || type == UMP_UINT64 || type == UMP_DOUBLE ? 8 : 4;
}

/* Refuses an unknown type, and a field that is misaligned or outside the node. */
ump_status ump_field_check(struct ump_pool *pool, struct ump_field field);

UMP_INLINE_ double ump_field_value(const char *node, struct ump_field field)
{
    const void *at = node + field.offset;

    switch (field.type) {
    case UMP_INT32:
        return *(const int32_t *)at;
    case UMP_UINT32:
        return *(const uint32_t *)at;
    case UMP_INT64:
        return (double)*(const int64_t *)at;
    case UMP_UINT64:
        return (double)*(const uint64_t *)at;
    case UMP_FLOAT:
        return *(const float *)at;
    default:
        return *(const double *)at;
    }
}

/* The library's own kernels are weak, so that a build without them links and finds NULL. */
UMP_EXTERN_C_ int ump_sum_on_gpu(const struct ump_job_ *job) __attribute__((weak));
