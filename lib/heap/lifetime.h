/* When the heap may call CUDA: not at exit, in a forked child or in a stream callback. */
#pragma once

#include <stdbool.h>

/* Whether a call would be legal on this thread. */
bool ump_lifetime_allows_cuda(void);

/* Then the heap starts no CUDA call of its own accord. */
bool ump_lifetime_is_ending(void);

/* Call it after CUDA has started, so that exit is noticed before CUDA's own handlers run. */
void ump_lifetime_watch_exit(void);

/* Between these, which nest, this thread's regions are made without CUDA. */
void ump_lifetime_bar(void);
void ump_lifetime_unbar(void);
