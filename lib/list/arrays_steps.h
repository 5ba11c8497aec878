/* Moves columns between nodes and arrays that are on the same side. */
#pragma once

#include "launch/step.h"
#include "list/bytes.h"
#include <umpool/arrays.h>

struct transfer {
    struct ump_view view;
    const ump_ref *nth;
    uint32_t columns;
    struct {
        char *array;
        uint32_t offset, size;
    } column[UMP_MAX_COLUMNS];
};

UMP_STEP(arrays_gather, struct transfer, t, rank)
{
    const char *node = UMP_VIEW_AT(const char, t->view, t->nth[rank]);

    for (uint32_t i = 0; i < t->columns; i++)
        ump_copy_bytes(t->column[i].array + (size_t)rank * t->column[i].size,
                       node + t->column[i].offset, t->column[i].size);
}

UMP_STEP(arrays_scatter, struct transfer, t, rank)
{
    char *node = UMP_VIEW_AT(char, t->view, t->nth[rank]);

    for (uint32_t i = 0; i < t->columns; i++)
        ump_copy_bytes(node + t->column[i].offset,
                       t->column[i].array + (size_t)rank * t->column[i].size, t->column[i].size);
}
