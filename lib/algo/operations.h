/* The library's own operators. Eight kernels serve three operations on six types. */
#pragma once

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
