/*
 * The built-in operators of scans and reductions, and the step that stores a reduction's results.
 * Eight kernels serve three operations on six types.
 */
#pragma once

#include "algo/steps.h"
#include "launch/step.h"
#include <umpool/detail/tiles.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#ifdef __CUDACC__
#include <umpool/detail/tiles.cuh>

#define ENTRIES(name, type) UMP_OPERATOR_GPU_(name, type, extern "C" int ump_##name##_on_gpu)
#else
#define ENTRIES(name, type)       \
    UMP_GPU_ENTRY(name);          \
    UMP_OPERATOR_CPU_(name, type) \
    UMP_WHOLE_STEP(name, struct ump_pass_, name##_cpu_);
#endif

#define OPERATION(name, type, result)    \
    UMP_OPERATOR_BODY_(name, type, a, b) \
    {                                    \
        return result;                   \
    }                                    \
    ENTRIES(name, type)
/* NOLINTEND(bugprone-macro-parentheses) */

OPERATION(scan_sum_32, uint32_t, a + b)
OPERATION(scan_sum_64, uint64_t, a + b)
OPERATION(scan_sum_float, float, a + b)
OPERATION(scan_sum_double, double, a + b)

/* The variant flips the sign bit for a signed type, and every bit for the maximum. */
OPERATION(scan_pick_32, uint32_t,
          (b ^ (uint32_t)ump_variant_) < (a ^ (uint32_t)ump_variant_) ? b : a)
OPERATION(scan_pick_64, uint64_t, (b ^ ump_variant_) < (a ^ ump_variant_) ? b : a)

/* The variant is set for the maximum. */
OPERATION(scan_pick_float, float, b != b || (ump_variant_ ? b > a : b < a) ? b : a)
OPERATION(scan_pick_double, double, b != b || (ump_variant_ ? b > a : b < a) ? b : a)

struct collect_args {
    struct ump_order_view order;
    struct ump_heads results; /* laid out as heads are, in an array or in owners */
    const char *dense;        /* the scan, by rank */
    size_t size, result_size;
    struct ump_conversion conversion;
    char identity[UMP_VALUE_MAX_] __attribute__((aligned(8))); /* as a result */
};

UMP_STEP(reduce_collect, struct collect_args, h, list)
{
    char *result = (char *)ump_heads_at(&h->results, list);
    const uint32_t end = ump_order_view_start(h->order, list + 1);
    const bool empty = ump_order_view_start(h->order, list) == end;

    if (result && !empty && h->conversion.from)
        ump_convert(result, h->dense + (end - 1) * h->size, h->conversion);
    else if (result && !empty)
        ump_copy_bytes(result, h->dense + (end - 1) * h->size, h->size);
    for (size_t i = 0; result && empty && i < h->result_size; i++)
        result[i] = h->identity[i];
}
