/* The nodes of the list algorithms' cases, and their baselines on bare device arrays. */
#ifndef BENCH_CHAIN_KERNELS_H
#define BENCH_CHAIN_KERNELS_H

#include "kernels.h"

struct bead {
    uint32_t key, position; /* as the list was built */
    float amount, balance;
    uint32_t wrong, cargo[2];
    ump_ref next;
};

enum bead_check {
    CHECK_POSITIONS,
    CHECK_BALANCES,
    CHECK_KEYS
};

/* Amounts cancel in fours, so every balance is exact. */
static inline UMP_HOST_DEVICE float amount_at(uint32_t position)
{
    return position % 4 == 3 ? -3.0f : 1.0f;
}

static inline UMP_HOST_DEVICE uint32_t key_at(uint32_t position, uint32_t round)
{
    return scramble(position + scramble(round));
}

/* Sets `wrong` in each bead. */
UMP_DECLARE_ALONG(check_beads, struct bead, enum bead_check);

/* Gives each a key that depends on its position and on the argument. */
UMP_DECLARE_MAP(draw_keys, struct bead, uint32_t);

struct jump {
    uint32_t next, distance;
};

UMP_BEGIN_C_

/* These queue their work, and return a cudaError_t. `links` end with UMP_NIL, and links[0] is. */
int bare_gather(const uint32_t *links, uint32_t *to, size_t count, struct CUstream_st *stream);

/* Pointer jumping. The distances to the end are in jumps[0]. */
int bare_jump(const uint32_t *links, struct jump *jumps[2], size_t count,
              struct CUstream_st *stream);

/* CUB's SortPairs. With a NULL `room` it only sets *room_bytes. */
int bare_sort(void *room, size_t *room_bytes, const uint32_t *keys, uint32_t *sorted_keys,
              const uint32_t *values, uint32_t *sorted_values, size_t count,
              struct CUstream_st *stream);

UMP_END_C_

#endif
