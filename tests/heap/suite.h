/* The cases of tests/heap-allocator. */
#pragma once

#include "tests/support/check.h"
#include "tests/support/random.h"

#include <errno.h>
#include <string.h>
#include <umpool/heap.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline bool all_bytes_are(const unsigned char *block, size_t size, unsigned char value)
{
    return !size || (block[0] == value && !memcmp(block, block + 1, size - 1));
}

/* blocks.c */
void nodes_lie_side_by_side(void **state);
void every_size_is_aligned_and_usable(void **state);
void any_power_of_two_aligns(void **state);
void calloc_clears_what_was_used(void **state);
void realloc_keeps_the_contents(void **state);
void small_reallocs_rarely_move(void **state);
void impossible_sizes_are_refused(void **state);
void bad_frees_are_named_and_change_nothing(void **state);

/* memory.c */
void freed_memory_goes_back(void **state);
void calloc_leaves_fresh_pages_alone(void **state);
void free_blocks_are_never_written(void **state);
void running_out_is_survived(void **state);

/* threads.c */
void threads_trade_blocks_at_random(void **state);
void slabs_outlive_their_threads(void **state);
void late_destructors_may_allocate(void **state);
void children_of_a_busy_process_may_allocate(void **state);
