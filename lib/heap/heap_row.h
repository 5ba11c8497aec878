/* The heap's row in the statistics. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether libumpool-legacy is in the process. */
bool ump_heap_is_relinked(void);

/* The allocator says how to count its allocations so far, for the statistics. */
void ump_heap_set_counter(uint64_t (*count_allocations)(void));
