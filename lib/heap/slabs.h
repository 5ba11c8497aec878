/* Slabs of equal blocks. Blocks leave and return in batches, under the lock of the slab's owner. */
#pragma once

#include "heap/classes.h"
#include "heap/map.h"

#include <pthread.h>

struct ump_block {
    char *address;
    ump_block_state *state;
};

struct ump_owner {
    pthread_mutex_t lock;
    struct ump_unit *open[UMP_CLASSES]; /* the slabs with vacant blocks */
    atomic_bool has_open[UMP_CLASSES];  /* a hint that needs no lock */
};

/* The state of the block that starts at `address` in this unit of a slab, or NULL if none does. */
static inline ump_block_state *ump_slab_state(const struct ump_unit *unit, const void *address)
{
    const uint64_t offset = (uintptr_t)address - (uintptr_t)unit->start;
    const uint64_t index = offset * unit->inverse >> 32;

    return index * unit->block_size == offset ? unit->states + index : NULL;
}

/* Gives the owner a new slab. False if out of memory. */
bool ump_slab_add(struct ump_owner *owner, unsigned size_class);

/* Stores up to `wanted` blocks downward from `end`, in rising order of address. Says how many. */
size_t ump_slabs_take(struct ump_owner *owner, unsigned size_class, struct ump_block *end,
                      size_t wanted);

/* The blocks are of one class, and of any owners. Slabs that become empty are given back. */
void ump_slabs_give(const struct ump_block *blocks, size_t count);
