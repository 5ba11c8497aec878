/*
 * A relinked program's launches: those that it has not waited for, and the blocks that it has freed
 * meanwhile. A kernel may reach any block by its links, so none of those is reused until all such
 * launches have ended.
 */
#pragma once

#include "heap/segment.h"

#include <umpool/detail/hooks.h>

/*
 * The state that a block must have to be reused at once: UMP_BLOCK_LIVE, or while launches are in
 * flight one that no block has. So free's test for a live block serves for both.
 */
extern __attribute__((visibility("hidden"))) ump_block_state ump_reusable_state;

static inline uint8_t ump_in_flight_reusable_state(void)
{
    return atomic_load_explicit(&ump_reusable_state, memory_order_relaxed);
}

/* Takes a freed block if launches are in flight, and gives it to `recycle` once they have ended. */
bool ump_in_flight_hold(void *block, size_t capacity, void (*recycle)(void *block));

/* Ends the launches that `what` covers, of those before this thread's ump_heap_waiting_(). */
void ump_in_flight_end(enum ump_waited_ what, int device, struct CUstream_st *stream);

/* Whether this thread may wait for a whole device now. */
bool ump_in_flight_can_wait(void);

/* Waits for each device that has a bit. Returns the first cudaError_t. */
int ump_in_flight_wait(uint64_t devices);

/* heap_policy.c runs the policy around the launches and waits, and reports what it did. */

/* A bit for each device on which a launch has been seen. */
uint64_t ump_heap_policy_devices(void);

/* The streams that it knew of have been destroyed. */
void ump_heap_policy_forget_streams(void);

/* Adds the heap's row to the statistics. The allocator says how to count its allocations. */
void ump_heap_set_counter(uint64_t (*counter)(void));
