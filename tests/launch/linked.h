/* Owners in one pool, each with a list of items in another, and kernels over them. */
#pragma once

#include <umpool.h>

struct numbers {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    double f64;
    float f32;
};

struct item {
    int32_t value, seen;
    ump_ref owner, next, previous;
};

struct owner {
    struct ump_list items, odd;
    int64_t total;
    struct numbers tally;
    ump_ref chain, winner;
    uint32_t wins;
};

/* Multiples of a quarter, so that sums are exact in any order. Signed ones go both ways. */
static inline UMP_HOST_DEVICE struct numbers numbers_for(int32_t value)
{
    struct numbers numbers = {
        value - 600,           (uint32_t)value * 1000, (value - 600) * ((int64_t)1 << 32),
        (uint64_t)value << 32, value * 1048576.25,     (float)value * 0.25f,
    };

    return numbers;
}

UMP_DECLARE_MAP(add_to_values, struct item, int32_t);
UMP_DECLARE_MAP(set_tallies, struct owner, int32_t);

/* Owners, items. Sets each total to the argument plus the values in the owner's list. */
UMP_DECLARE_EACH(total_lists, struct owner, int64_t);

/* Items, owners. Each item uses every atomic on its owner; `seen` links it into the chain. */
UMP_DECLARE_EACH(report_to_owners, struct item, int);

/* Owners, items. See the definition. */
UMP_DECLARE_EACH(rearrange, struct owner, int);

/* Items, and the same again. Through the second view, each tells the next its value. */
UMP_DECLARE_EACH(tell_next, const struct item, int);

/* Owners, then that many more. Sets each total to the number of live nodes in the others. */
UMP_DECLARE_EACH(count_others, struct owner, int);
