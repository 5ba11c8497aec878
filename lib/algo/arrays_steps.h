/* Moves columns between nodes and arrays that are on the same side. */
#pragma once

#include "algo/steps.h"
#include "launch/step.h"
#include <umpool/arrays.h>

struct transfer {
    struct ump_view view;
    const ump_ref *nth;
    uint32_t columns;
    struct column {
        char *array;
        uint32_t offset, size; /* in a node */
        uint32_t width;        /* of a node's share of the array */
        struct ump_conversion conversion;
    } column[UMP_MAX_COLUMNS];
};

UMP_INLINE_ void move_value(char *to, const char *from, uint32_t from_bytes,
                            struct ump_conversion conversion)
{
    if (!conversion.from) {
        ump_copy_bytes(to, from, from_bytes);
        return;
    }
    UMP_KEEP_LOOP_
    for (const char *end = from + from_bytes; from < end;
         from += ump_type_size(conversion.from), to += ump_type_size(conversion.to))
        ump_convert(to, from, conversion);
}

UMP_STEP(arrays_gather, struct transfer, t, rank)
{
    const char *node = UMP_VIEW_AT(const char, t->view, t->nth[rank]);

    for (uint32_t i = 0; i < t->columns; i++)
        move_value(t->column[i].array + (size_t)rank * t->column[i].width,
                   node + t->column[i].offset, t->column[i].size, t->column[i].conversion);
}

UMP_STEP(arrays_scatter, struct transfer, t, rank)
{
    char *node = UMP_VIEW_AT(char, t->view, t->nth[rank]);

    for (uint32_t i = 0; i < t->columns; i++)
        move_value(node + t->column[i].offset,
                   t->column[i].array + (size_t)rank * t->column[i].width, t->column[i].width,
                   t->column[i].conversion);
}
