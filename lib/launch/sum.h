/* The kernel of ump_sum. Each part of the range has its own total, so no order can vary. */
#pragma once

#include "launch/field.h"
#include <umpool/detail/job.h>

/* Integers are added in halves of 32 bits, which cannot overflow over 2^32 nodes. */
struct ump_total {
    double real;
    uint64_t low, high;
};

UMP_INLINE_ struct ump_total ump_total_plus(struct ump_total a, struct ump_total b)
{
    const struct ump_total sum = { a.real + b.real, a.low + b.low, a.high + b.high };

    return sum;
}

UMP_INLINE_ void ump_total_add(struct ump_total *total, const char *node, struct ump_field field)
{
    const void *at = node + field.offset;

    if (field.type == UMP_FLOAT || field.type == UMP_DOUBLE) {
        total->real += field.type == UMP_FLOAT ? *(const float *)at : *(const double *)at;
        return;
    }

    const int64_t value = field.type == UMP_INT32    ? *(const int32_t *)at
                          : field.type == UMP_UINT32 ? (int64_t) * (const uint32_t *)at
                                                     : *(const int64_t *)at;

    total->low += (uint32_t)value;
    total->high += field.type == UMP_UINT64 ? (uint64_t)value >> 32 : (uint64_t)(value >> 32);
}

struct ump_sum_args {
    struct ump_field field;
    uint32_t words_per_part;
    struct ump_total *totals;
};

/* The library's own kernels are weak, so that a build without them links and finds NULL. */
UMP_EXTERN_C_ int ump_sum_on_gpu(const struct ump_job_ *job) __attribute__((weak));
