/* Converts between the kinds of number that nodes and users' arrays hold. */
#pragma once

#include "launch/field.h"

/* All zeros stands for a copy of the bytes. */
struct ump_conversion {
    enum ump_type from, to;
};

UMP_INLINE_ void ump_convert(char *to, const char *from, struct ump_conversion conversion)
{
    const struct ump_field field = { 0, conversion.from };
    /* Only 32-bit integers and reals are converted, and a double holds any of them. */
    const double value = ump_field_value(from, field);

    if (conversion.to == UMP_FLOAT)
        *(float *)(void *)to = (float)value;
    else if (conversion.to == UMP_DOUBLE)
        *(double *)(void *)to = value;
    else
        *(int64_t *)(void *)to = (int64_t)value;
}
