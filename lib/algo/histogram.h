/* What the two forms of a histogram share. */
#pragma once

#include "launch/field.h"
#include "launch/step.h"

/* The counts start with the three of a struct ump_outliers. */
enum {
    COUNT_BELOW,
    COUNT_ABOVE,
    COUNT_NAN,
    FIRST_BIN
};

/* Each block or CPU thread keeps this many of the counts to itself, and adds them in at the end. */
#define PRIVATE_COUNTS 4096

struct tally {
    struct ump_view view;
    const ump_ref *nth;
    struct ump_field field;
    double low, high;
    uint32_t bins;
    uint32_t *counts;
};

/* Dividing last puts a whole number that is on an edge into the bin that starts there. */
UMP_INLINE_ uint32_t count_for(const struct tally *t, uint32_t rank)
{
    const double value = ump_field_value(UMP_VIEW_AT(const char, t->view, t->nth[rank]), t->field);

    if (!(value >= t->low && value < t->high))
        return value < t->low ? COUNT_BELOW : value >= t->high ? COUNT_ABOVE : COUNT_NAN;

    const uint32_t bin = (uint32_t)((value - t->low) * t->bins / (t->high - t->low));

    return FIRST_BIN + (bin < t->bins ? bin : t->bins - 1);
}

UMP_GPU_ENTRY(histogram_count);
