/* Hands out a reduction's results. */
#pragma once

#include "algo/bytes.h"
#include "algo/elements.h"
#include "algo/heads.h"
#include "launch/step.h"
#include <umpool/detail/tiles.h>

struct harvest {
    struct ump_order_view order;
    struct ump_heads results; /* laid out as heads are, in an array or in owners */
    const char *dense;        /* the scan, by rank */
    size_t size, result_size;
    struct ump_conversion conversion;
    char identity[UMP_VALUE_MAX_] __attribute__((aligned(8))); /* as a result */
};

UMP_STEP(reduce_harvest, struct harvest, h, list)
{
    char *result = (char *)ump_heads_at(&h->results, list);
    const uint32_t end = ump_order_view_start(h->order, list + 1);
    const bool empty = ump_order_view_start(h->order, list) == end;

    if (result && !empty && h->conversion.from)
        ump_convert(result, h->dense + (end - 1) * h->size, h->conversion);
    else if (result && !empty)
        ump_copy_bytes(result, h->dense + (end - 1) * h->size, h->size);
    for (size_t i = 0; result && empty && i < h->result_size; i++)
        result[i] = h->identity[i];
}
