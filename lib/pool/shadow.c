#include "pool/shadow.h"

#include "os/sanitizer.h"
#include "pool/hazards.h"

/* The reservation is too large to mark, so the marks end this far beyond the last node. */
#define RED_ZONE (64 * UMP_KIB)

static void mark_past(struct ump_pool *pool, size_t slot)
{
    const size_t stride = pool->head.stride, margin = ump_ceil_div(RED_ZONE, stride);
    const size_t end = ump_min(slot + 2 * margin, pool->nodes.bytes / stride);

    if (pool->shown_slots > slot + margin)
        return;
    /* By runs, since AddressSanitizer cannot forbid less than the tail of 8 bytes. */
    for (size_t at = pool->shown_slots, from = at; at <= end; at++) {
        if (at < end && !ump_slots_is_live(&pool->slots, (ump_ref)at))
            continue;
        if (from < at)
            ump_sanitizer_forbid(pool->head.base + from * stride, (at - from) * stride);
        from = at + 1;
    }
    pool->shown_slots = ump_max(end, pool->shown_slots);
}

void ump_shadow_show(struct ump_pool *pool)
{
    if (pool->runtime->platform.sanitized && !pool->shown_slots && !pool->cpu_holders &&
        !pool->gpu_holders && !ump_hazards_pending(pool, UMP_WRITE))
        mark_past(pool, ump_slots_used(&pool->slots));
}

void ump_shadow_hide(struct ump_pool *pool)
{
    if (!pool->shown_slots)
        return;
    ump_sanitizer_define(pool->head.base, pool->shown_slots * pool->head.stride);
    pool->shown_slots = 0;
    /* So that the next UMP_AT shows them again. */
    __atomic_store_n(&pool->head.open[0], 0, __ATOMIC_RELAXED);
    __atomic_store_n(&pool->head.open[1], 0, __ATOMIC_RELAXED);
}

void ump_shadow_update_slow(struct ump_pool *pool, const ump_ref *refs, size_t count)
{
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < count && pool->shown_slots; i++) {
        const char *node = pool->head.base + (size_t)refs[i] * pool->head.stride;

        mark_past(pool, refs[i]);
        if (ump_slots_is_live(&pool->slots, refs[i]))
            ump_sanitizer_undefine(node, pool->head.stride);
        else
            ump_sanitizer_forbid(node, pool->head.stride);
    }
    pthread_mutex_unlock(&pool->lock);
}
