/*
 * Shows free slots to AddressSanitizer or Valgrind, while the host has the pool. They are hidden
 * again before the library works on it, since copies and kernels cover free slots too.
 */
#pragma once

#include "pool/pool.h"

/* The caller holds the pool's lock. */
void ump_shadow_show(struct ump_pool *pool);
void ump_shadow_hide(struct ump_pool *pool);

void ump_shadow_update_slow(struct ump_pool *pool, const ump_ref *refs, size_t count);

/* After the host has allocated or freed these. It takes the lock itself. */
static inline void ump_shadow_update(struct ump_pool *pool, const ump_ref *refs, size_t count)
{
    if (pool->runtime->platform.sanitized)
        ump_shadow_update_slow(pool, refs, count);
}
