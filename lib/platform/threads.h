/* Which thread this is, and how many the library's loops may use. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No two living threads have the same. */
static inline uintptr_t ump_this_thread(void)
{
#ifdef __x86_64__
    uintptr_t self;

    __asm__("movq %%fs:0, %0" : "=r"(self));
    return self;
#else
    return (uintptr_t)pthread_self();
#endif
}

/*
 * Every OpenMP region passes this, or less, as its num_threads. It is 1 in a forked child, where
 * OpenMP would wait for its parent's threads.
 */
int ump_cpu_threads(void);

typedef void ump_part_fn(const void *context, size_t part);

/* Runs every part once. If `serial`, it stays out of OpenMP, which may wait for another's fork. */
void ump_each_part(ump_part_fn *run, const void *context, size_t parts, bool serial);
