#include "ensemble/ranges.h"

#include "base/util.h"
#include <stdlib.h>
#include <string.h>

void ump_ranges_release(struct ump_ranges *set)
{
    free(set->items);
    *set = (struct ump_ranges){ 0 };
}

static size_t first_ending_after(const struct ump_ranges *set, uint64_t number)
{
    size_t low = 0, high = set->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (ump_range_end(set->items[middle]) > number)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool ump_ranges_reserve(struct ump_ranges *set)
{
    if (set->count < set->capacity)
        return true;

    size_t capacity = ump_max(8, 2 * set->capacity);
    struct ump_trial_range *items = reallocarray(set->items, capacity, sizeof *items);

    if (!items)
        return false;
    set->items = items;
    set->capacity = capacity;
    return true;
}

static bool insert(struct ump_ranges *set, size_t at, struct ump_trial_range range)
{
    if (!ump_ranges_reserve(set))
        return false;
    memmove(&set->items[at + 1], &set->items[at], (set->count++ - at) * sizeof range);
    set->items[at] = range;
    return true;
}

ump_status ump_ranges_add(struct ump_ranges *set, struct ump_trial_range range)
{
    if (!range.count)
        return UMP_OK;

    struct ump_trial_range *items = set->items;
    size_t next = first_ending_after(set, range.first);
    uint64_t end = ump_range_end(range);

    if (end < range.first || (next < set->count && items[next].first < end))
        return UMP_ERR_INVALID;

    bool joins_previous = next > 0 && ump_range_end(items[next - 1]) == range.first;
    bool joins_next = next < set->count && items[next].first == end;

    if (joins_previous && joins_next) {
        items[next - 1].count += range.count + items[next].count;
        memmove(&items[next], &items[next + 1], (--set->count - next) * sizeof range);
    } else if (joins_previous) {
        items[next - 1].count += range.count;
    } else if (joins_next) {
        items[next] = (struct ump_trial_range){ range.first, range.count + items[next].count };
    } else if (!insert(set, next, range)) {
        return UMP_ERR_NOMEM;
    }
    set->total += range.count;
    return UMP_OK;
}

struct ump_trial_range ump_ranges_gap(const struct ump_ranges *set, uint64_t from, uint64_t end)
{
    size_t next = first_ending_after(set, from);

    if (next < set->count && set->items[next].first <= from)
        from = ump_range_end(set->items[next++]);
    if (next < set->count)
        end = ump_min(end, set->items[next].first);
    return (struct ump_trial_range){ from, from < end ? end - from : 0 };
}
