/*
 * The memory that umpool holds on a card: the budget, and eviction to stay inside it. The caller
 * holds the pool's lock and has entered its device. An int is a CUDA error.
 */
#pragma once

#include "pool/pool.h"

/* The most that may be held. With `fresh`, an old figure is asked for again. */
size_t ump_room_budget(struct ump_pool *pool, bool fresh);

/* What an allocation of that size takes from the card. */
size_t ump_room_cost(size_t bytes);
size_t ump_room_taken(const struct ump_pool *pool);

/* Gives the region a place on the card. It evicts other pools only if `evict` is set. */
int ump_room_hold(struct ump_pool *pool, struct ump_region *region, size_t bytes, bool evict);

/* Gives that place up. On the mirror, the GPU must be done with it. */
void ump_room_drop(struct ump_region *region);

/* Brings the region home, waits for the pool's work, and gives the place up. */
int ump_room_vacate(struct ump_pool *pool, struct ump_region *region);

/* Makes the device's scratch buffer at least this large. The caller holds device->work. */
int ump_room_scratch(struct ump_pool *pool, size_t bytes);

/* Releases that buffer if this pool is its user, and is larger than `most`. */
void ump_room_trim_scratch(struct ump_pool *pool, size_t most);
