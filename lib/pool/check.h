/* UMPOOL_CHECK: pages that the host has not asked for are shut, so that a touch can be named. */
#pragma once

#include "pool/shadow.h"

void ump_check_start(struct ump_runtime *runtime);
void ump_check_stop(void);

/* The launch that this thread is running a piece of on the CPU, or NULL. */
extern _Thread_local const char *ump_running_kernel;

/* Tells the next wait if that launch has reached a pool that it does not declare. */
void ump_check_declared(struct ump_pool *pool, ump_ref ref);

void ump_check_protect(struct ump_pool *pool, unsigned access);

/* The library's own work on a pool lies between these. The caller holds the pool's lock. */
static inline void ump_check_open(struct ump_pool *pool)
{
    ump_shadow_hide(pool);
    if (pool->runtime->platform.options.check && !pool->is_buffer)
        ump_check_protect(pool, UMP_READ_WRITE);
}

/* While the GPU has work to do on the pool, it is left open. */
void ump_check_close(struct ump_pool *pool);
