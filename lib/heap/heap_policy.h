/* Runs the policy around a relinked program's launches and waits, and reports what it did. */
#pragma once

#include <stdint.h>

/* A bit for each device on which a launch has been seen. */
uint64_t ump_heap_policy_devices(void);

/* The streams that it knew of have been destroyed. */
void ump_heap_policy_forget_streams(void);

/* Adds the heap's row to the statistics. The allocator says how to count its allocations. */
void ump_heap_set_counter(uint64_t (*counter)(void));
