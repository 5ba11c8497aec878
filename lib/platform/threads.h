/* How many threads the library's loops may use. */
#pragma once

/*
 * Every OpenMP region passes this, or less, as its num_threads. It is 1 in a forked child, where
 * OpenMP would wait for its parent's threads.
 */
int ump_cpu_threads(void);
