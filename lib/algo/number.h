/* A value of any ump_type. */
#pragma once

#include <stdint.h>

union ump_number {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
};
