/*
 * Helps to find a program's mistakes. UMPOOL_CHECK names leaks. AddressSanitizer and Valgrind are
 * told which slots are free, except during the library's own accesses, which cover those too.
 */
#include "pool/pool.h"

#include "os/sanitizer.h"
#include <inttypes.h>

_Thread_local const char *ump_running_kernel;

static struct ump_runtime *_Atomic watched;

ump_status ump_not_live(struct ump_pool *pool, const char *action, ump_ref ref)
{
    const char *cause = ref == UMP_NIL                ? "it is UMP_NIL"
                        : ref > pool->slots.max_nodes ? "it is out of range"
                                                      : "it was freed already, or never allocated";

    return ump_pool_fail(pool, UMP_ERR_NOT_LIVE, "cannot %s ref %" PRIu32 ", which is not live: %s",
                         action, ref, cause);
}

/* The reservation is too large to mark, so the marks end this far beyond the last node. */
#define RED_ZONE (64 * UMP_KIB)

static void mark_past(struct ump_pool *pool, size_t slot)
{
    const size_t stride = pool->head.stride, margin = ump_ceil_div(RED_ZONE, stride);
    const size_t end = ump_min(slot + 2 * margin, pool->nodes.region.bytes / stride);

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

void ump_sanitizer_show(struct ump_pool *pool)
{
    if (pool->memory.runtime->platform.sanitized && !pool->shown_slots &&
        !pool->memory.cpu_holders && !pool->memory.gpu_holders &&
        !ump_hazards_pending(&pool->memory, UMP_WRITE))
        mark_past(pool, ump_slots_used(&pool->slots));
}

void ump_sanitizer_hide(struct ump_pool *pool)
{
    if (!pool->shown_slots)
        return;
    ump_sanitizer_define(pool->head.base, pool->shown_slots * pool->head.stride);
    pool->shown_slots = 0;
    /* So that the next UMP_AT shows them again. */
    __atomic_store_n(&pool->head.open[0], 0, __ATOMIC_RELAXED);
    __atomic_store_n(&pool->head.open[1], 0, __ATOMIC_RELAXED);
}

void ump_sanitizer_note_slow(struct ump_pool *pool, const ump_ref *refs, size_t count)
{
    pthread_mutex_lock(&pool->memory.lock);
    for (size_t i = 0; i < count && pool->shown_slots; i++) {
        const char *node = pool->head.base + (size_t)refs[i] * pool->head.stride;

        mark_past(pool, refs[i]);
        if (ump_slots_is_live(&pool->slots, refs[i]))
            ump_sanitizer_undefine(node, pool->head.stride);
        else
            ump_sanitizer_forbid(node, pool->head.stride);
    }
    pthread_mutex_unlock(&pool->memory.lock);
}

static void stop_checking(void)
{
    watched = NULL;
}

void ump_check_start(struct ump_runtime *runtime)
{
    watched = runtime;
    runtime->on_shutdown = stop_checking;
}

/* Destructors run after all exit handlers, any of which may yet destroy a pool. */
static __attribute__((destructor)) void report_leaks(void)
{
    struct ump_runtime *runtime = watched;

    if (!runtime)
        return;
    pthread_mutex_lock(&runtime->lock);
    for (struct ump_buffer_set *set = runtime->first_set; set; set = set->next) {
        struct ump_pool *pool = set->hooks ? ump_pool_of(set) : NULL;
        const uint64_t count = pool ? ump_slots_count(&pool->slots) : 0;

        fprintf(stderr, "umpool: leak: %spool '", pool ? "" : "an order of ");
        ump_report_name(set->stats.name, 0);
        fputs("' was never destroyed", stderr);
        if (pool)
            fprintf(stderr, ": %" PRIu64 " nodes, %s%s", count,
                    ump_size_text(count * pool->head.stride).text,
                    pool->slots_in_flux ? ", before its last kernels allocated or freed" : "");
        fputc('\n', stderr);
    }
    pthread_mutex_unlock(&runtime->lock);
}
