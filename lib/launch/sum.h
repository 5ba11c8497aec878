/* The kernel of ump_sum. Each part of the range has its own total, so no order can vary. */
#pragma once

#include "launch/field.h"
#include <umpool/detail/job.h>

struct ump_sum_args {
    struct ump_field field;
    uint32_t words_per_part;
    double *totals;
};

/* The library's own kernels are weak, so that a build without them links and finds NULL. */
UMP_EXTERN_C_ int ump_sum_on_gpu(const struct ump_job_ *job) __attribute__((weak));
