#pragma once

#include <umpool.h>

/* As large as the nodes that tests/launch/own_kernels.h copies. */
struct cell {
    ump_ref next;
    uint32_t value, cargo[9];
};

UMP_DECLARE_MAP(add_to_cells, struct cell, uint32_t);

/* Each cell allocates a node of the second pool, and gives it its own value. */
UMP_DECLARE_EACH(breed, const struct cell, int);

/* Records the trial's number times the argument. */
UMP_DECLARE_TRIAL(multiples, uint32_t);
