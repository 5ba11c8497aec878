/* A set of trial numbers, as ranges. */
#pragma once

#include <umpool/base.h>

struct ump_trial_range {
    uint64_t first, count;
};

/* All zeros is the empty set. The ranges ascend, and none is empty or touches the next. */
struct ump_ranges {
    struct ump_trial_range *items;
    size_t count, capacity;
    uint64_t total;
};

void ump_ranges_release(struct ump_ranges *set);

/*
 * Records no message. An empty range adds nothing.
 *
 * @return UMP_ERR_INVALID if it overlaps the set or ends past UINT64_MAX, or UMP_ERR_NOMEM. The set
 *         is then unchanged.
 */
ump_status ump_ranges_add(struct ump_ranges *set, struct ump_trial_range range);

/* Makes sure that the next add has memory. */
bool ump_ranges_reserve(struct ump_ranges *set);

/* The first run of numbers in [from, end) that the set lacks; empty if there is none. */
struct ump_trial_range ump_ranges_gap(const struct ump_ranges *set, uint64_t from, uint64_t end);

static inline uint64_t ump_range_end(struct ump_trial_range range)
{
    return range.first + range.count;
}
