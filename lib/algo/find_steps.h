/* Looks through a window of ranks for the first match. */
#pragma once

#include "algo/number.h"
#include "launch/step.h"
#include <umpool/field.h>

/* How a value stands to another. */
enum {
    BELOW = 1,
    LEVEL = 2,
    ABOVE = 4,
    UNORDERED = 8
};

#define STANDING(a, b) ((a) < (b) ? BELOW : (a) > (b) ? ABOVE : (a) == (b) ? LEVEL : UNORDERED)

struct search {
    struct ump_view view;
    const ump_ref *nth;
    struct ump_field field;
    union ump_number pivot;
    unsigned wanted; /* standings to the pivot */
    uint32_t *flags; /* a predicate's answers, in place of the above */
    uint32_t start;
    uint32_t *found;
};

UMP_INLINE_ unsigned standing_of(const struct search *s, const void *value)
{
    switch (s->field.type) {
    case UMP_INT32:
        return STANDING(*(const int32_t *)value, s->pivot.i32);
    case UMP_UINT32:
        return STANDING(*(const uint32_t *)value, s->pivot.u32);
    case UMP_INT64:
        return STANDING(*(const int64_t *)value, s->pivot.i64);
    case UMP_UINT64:
        return STANDING(*(const uint64_t *)value, s->pivot.u64);
    case UMP_FLOAT:
        return STANDING(*(const float *)value, s->pivot.f32);
    default:
        return STANDING(*(const double *)value, s->pivot.f64);
    }
}

UMP_STEP(find_value, struct search, s, index)
{
    const uint32_t rank = s->start + index;

    if (s->wanted &
        standing_of(s, UMP_VIEW_AT(const char, s->view, s->nth[rank]) + s->field.offset))
        ump_atomic_min_u32(s->found, rank);
}

UMP_STEP(find_flag, struct search, s, index)
{
    if (s->flags[s->start + index])
        ump_atomic_min_u32(s->found, s->start + index);
}
