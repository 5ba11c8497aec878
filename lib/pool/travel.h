/*
 * Moves a pool's regions and keeps track of which side is current. The caller holds the pool's lock
 * and has entered its device. An int is a CUDA error.
 */
#pragma once

#include "pool/pool.h"

/* Queues one transfer, counted and traced. It changes no state. */
int ump_travel(struct ump_pool *pool, struct ump_region *region,
               const struct ump_transfer *transfer);

/* These queue on the main stream what that side lacks, if anything. */
int ump_travel_home(struct ump_pool *pool, struct ump_region *region);
int ump_travel_out(struct ump_pool *pool, struct ump_region *region, size_t bytes);

void ump_travel_advise(struct ump_region *region, enum ump_prefer prefer, bool read_mostly);

/* Copies go faster from locked pages, but work without, and a small region is not worth it. */
void ump_travel_speed_up(struct ump_pool *pool, struct ump_region *region, size_t bytes);

/* Lets the GPU reach that much of the host's pages, waiting for the pool's work if it must. */
int ump_travel_expose(struct ump_pool *pool, struct ump_region *region, size_t bytes);
