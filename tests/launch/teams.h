/* Fat nodes, and kernels that give each a team. */
#pragma once

#include <umpool.h>

#define SLAB_VALUES 300

struct slab {
    uint32_t value[SLAB_VALUES], length;
    uint32_t team, arrivals, index_sum;
    ump_ref total;
};

/* Teams of 1, 50 and 1024 reverse the first `length` values, add the argument, and sign in. */
UMP_DECLARE_TEAM(reverse_by_1, struct slab, uint32_t);
UMP_DECLARE_TEAM(reverse_by_50, struct slab, uint32_t);
UMP_DECLARE_TEAM(reverse_by_1024, struct slab, uint32_t);

/* Slabs, and a pool of uint32_t in which each slab gets a new node with its ref plus its values. */
UMP_DECLARE_TEAM(total_slabs, struct slab, int);
