/* The steps of search.c. */
#pragma once

#include "algo/steps.h"
#include "launch/field.h"
#include "launch/step.h"
#include <umpool/field.h>

/* The possible results of comparing two values. */
enum {
    BELOW = 1,
    LEVEL = 2,
    ABOVE = 4,
    UNORDERED = 8
};

#define RELATION(a, b) ((a) < (b) ? BELOW : (a) > (b) ? ABOVE : (a) == (b) ? LEVEL : UNORDERED)

struct search {
    struct ump_view view;
    const ump_ref *nth;
    struct ump_field field;
    union ump_number pivot;
    unsigned wanted; /* the results that count as a match */
    uint32_t *flags; /* a predicate's answers, in place of the above */
    uint32_t start;
    uint32_t *found;
};

UMP_INLINE_ unsigned relation_of(const struct search *s, const void *value)
{
    switch (s->field.type) {
    case UMP_INT32:
        return RELATION(*(const int32_t *)value, s->pivot.i32);
    case UMP_UINT32:
        return RELATION(*(const uint32_t *)value, s->pivot.u32);
    case UMP_INT64:
        return RELATION(*(const int64_t *)value, s->pivot.i64);
    case UMP_UINT64:
        return RELATION(*(const uint64_t *)value, s->pivot.u64);
    case UMP_FLOAT:
        return RELATION(*(const float *)value, s->pivot.f32);
    default:
        return RELATION(*(const double *)value, s->pivot.f64);
    }
}

UMP_STEP(find_value, struct search, s, index)
{
    const uint32_t rank = s->start + index;

    if (s->wanted &
        relation_of(s, UMP_VIEW_AT(const char, s->view, s->nth[rank]) + s->field.offset))
        ump_atomic_min_u32(s->found, rank);
}

UMP_STEP(find_flag, struct search, s, index)
{
    if (s->flags[s->start + index])
        ump_atomic_min_u32(s->found, s->start + index);
}

/* The counts start with the three of a struct ump_outliers. */
enum {
    COUNT_BELOW,
    COUNT_ABOVE,
    COUNT_NAN,
    FIRST_BIN
};

/* Each block or CPU thread has a private copy of this many counts, which it adds in at the end. */
#define PRIVATE_COUNTS 4096

struct binning {
    struct ump_view view;
    const ump_ref *nth;
    struct ump_field field;
    double low, high;
    uint32_t bins;
    uint32_t *counts;
};

/* Dividing last puts a whole number that is on an edge into the bin that starts there. */
UMP_INLINE_ uint32_t count_for(const struct binning *t, uint32_t rank)
{
    const double value = ump_field_value(UMP_VIEW_AT(const char, t->view, t->nth[rank]), t->field);

    if (!(value >= t->low && value < t->high))
        return value < t->low ? COUNT_BELOW : value >= t->high ? COUNT_ABOVE : COUNT_NAN;

    const uint32_t bin = (uint32_t)((value - t->low) * t->bins / (t->high - t->low));

    return FIRST_BIN + (bin < t->bins ? bin : t->bins - 1);
}

UMP_GPU_ENTRY(histogram_count);
