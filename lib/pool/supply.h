/* The memory behind a pool's allocations in kernels. The caller holds the pool's lock. */
#pragma once

#include "pool/pool.h"
#include <umpool/detail/free_list.h>

/* Offsets from the struct ump_free_list_ at the start. */
struct ump_supply_layout {
    size_t generations;
    size_t snapshot; /* of the bitmap, for a launch that changes the pool that it visits */
    size_t counts;   /* of holes before each word of the bitmap, and in all */
    size_t prefix;   /* room for adding those up */
    size_t holes, cells;
    size_t chain; /* or 0, if it runs through the nodes */
    size_t bytes;
    uint32_t ring_cells;
};

struct ump_supply_layout ump_supply_layout(const struct ump_pool *pool, uint32_t used,
                                           uint32_t allocs);

/* Reserves pool->supply, the first time. */
ump_status ump_supply_reserve(struct ump_pool *pool);

/* Logs what went wrong in kernels, for the next wait, and forgets it. The counts are at home. */
void ump_supply_report(struct ump_pool *pool);

/*
 * An import must know which of its first pool->tracked_slots slots have had another node. Their
 * generations are 0 until then. For these the slots are on the host, and open for any change.
 */
static inline uint8_t *ump_supply_generations(const struct ump_pool *pool)
{
    return (uint8_t *)pool->supply.host + sizeof(struct ump_free_list_);
}

static inline void ump_supply_note_reuse(struct ump_pool *pool, ump_ref first, ump_ref end)
{
    for (ump_ref ref = first; ref < end && ref < pool->tracked_slots; ref++)
        ump_supply_generations(pool)[ref] = 1;
}

/* Starts afresh with the present nodes, which lie below `slots`. It takes the lock itself. */
ump_status ump_supply_track(struct ump_pool *pool, uint32_t slots);
