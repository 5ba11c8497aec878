/*
 * Orders a new use of a pool after its queued work: a read after the writers, a write after all.
 * The caller holds the pool's lock and has entered its device. An int is a CUDA error.
 */
#pragma once

#include "pool/pool.h"

/* The host waits. */
int ump_hazards_wait(struct ump_pool *pool, unsigned access);

/* Waits for all, before memory that the work uses goes. */
int ump_hazards_finish(struct ump_pool *pool);

/* The main stream waits for brackets. */
int ump_hazards_join(struct ump_pool *pool, unsigned access);

/* A user's stream waits. */
int ump_hazards_lend(struct ump_pool *pool, unsigned access, ump_stream stream);

/* Notes what has just been queued on the main stream, or on a user's. */
void ump_hazards_note(struct ump_pool *pool, unsigned access);
int ump_hazards_fence(struct ump_pool *pool, unsigned access, ump_stream stream);

/* Whether a use with that access would have to wait. This makes no CUDA call. */
bool ump_hazards_pending(const struct ump_pool *pool, unsigned access);

void ump_hazards_release(struct ump_pool *pool);
