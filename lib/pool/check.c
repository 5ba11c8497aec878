/*
 * Helps to find a program's mistakes. With UMPOOL_CHECK, the pages of nodes that the host has not
 * asked for are closed, so that a touch can be named. AddressSanitizer and Valgrind are told which
 * slots are free. Both are undone around the library's own accesses, which cover free slots too.
 */
#include "pool/pool.h"

#include "os/pages.h"
#include "os/process.h"
#include "os/sanitizer.h"
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

_Thread_local const char *ump_running_kernel;

static struct ump_runtime *_Atomic watched;
static struct sigaction previous_action;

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

static void protect(struct ump_pool *pool, unsigned access)
{
    if (pool->memory.runtime->platform.options.check &&
        !ump_pages_protect(pool->head.base, pool->nodes.region.bytes, access))
        ump_log(UMP_LOG_WARN, "pool '%s': UMPOOL_CHECK cannot change its protection", pool->name);
}

void ump_check_open(struct ump_pool *pool)
{
    ump_sanitizer_hide(pool);
    protect(pool, UMP_READ_WRITE);
}

/* While the GPU has work to do on the pool, it is left open. */
void ump_check_close(struct ump_pool *pool)
{
    const struct ump_buffer_set *memory = &pool->memory;

    if (!memory->gpu_holders && !ump_hazards_pending(memory, UMP_WRITE))
        protect(pool, memory->host_access | (memory->cpu_holders ? UMP_READ : 0));
}

void ump_revoke_host_access(struct ump_pool *pool)
{
    __atomic_store_n(&pool->head.open[0], 0, __ATOMIC_RELAXED);
    __atomic_store_n(&pool->head.open[1], 0, __ATOMIC_RELAXED);
    atomic_store_explicit(&pool->slots_open, 0, memory_order_relaxed);
    pool->memory.host_access = 0;
}

static void open_set(struct ump_buffer_set *set)
{
    ump_check_open(ump_pool_of(set));
}

static void close_set(struct ump_buffer_set *set)
{
    ump_check_close(ump_pool_of(set));
}

static void revoke_set(struct ump_buffer_set *set)
{
    ump_revoke_host_access(ump_pool_of(set));
}

static size_t used_bytes(struct ump_buffer_set *set)
{
    struct ump_pool *pool = ump_pool_of(set);

    return ump_max(ump_slots_used(&pool->slots), pool->used) * pool->head.stride;
}

static void forked(struct ump_buffer_set *set)
{
    ump_slots_after_fork(&ump_pool_of(set)->slots);
}

const struct ump_set_hooks ump_pool_hooks = { open_set, close_set, revoke_set, used_bytes, forked };

static const char *misuse_of(const struct ump_pool *pool)
{
    if (pool->memory.host_access && pool->memory.cpu_holders)
        return "the pool is declared read-only, but was written by";
    if (pool->memory.host_access)
        return "written through a pointer that is const, or from before";
    return "a stale pointer, which UMP_AT must give again after";
}

/* The process is about to die, so the list is read without its lock and the log is bypassed. */
static void name_fault(const struct ump_runtime *runtime, const char *address)
{
    for (struct ump_buffer_set *set = runtime->first_set; set; set = set->next) {
        if (!set->hooks)
            continue;

        const struct ump_pool *pool = ump_pool_of(set);
        size_t offset = (uintptr_t)address - (uintptr_t)pool->nodes.region.host;
        char line[UMP_MESSAGE_SIZE];

        if (offset >= pool->nodes.region.bytes)
            continue;

        int length =
            snprintf(line, sizeof line, "umpool: error: pool '%.200s', ref %zu: %s %.200s\n",
                     pool->name, offset / pool->head.stride, misuse_of(pool),
                     pool->last_kernel ? ump_name_if_loaded(pool->last_kernel) : "a launch");

        (void)!write(STDERR_FILENO, line, (size_t)length);
    }
}

static void on_fault(int signal_number, siginfo_t *info, void *context)
{
    const struct ump_runtime *runtime = watched;

    if (runtime && info->si_code > 0)
        name_fault(runtime, info->si_addr);
    if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
        sigaction(SIGSEGV, &previous_action, NULL);
        raise(signal_number);
    } else if (previous_action.sa_flags & SA_SIGINFO) {
        previous_action.sa_sigaction(signal_number, info, context);
    } else {
        previous_action.sa_handler(signal_number);
    }
}

static void stop_checking(void)
{
    struct sigaction now;

    watched = NULL;
    if (!sigaction(SIGSEGV, NULL, &now) && now.sa_sigaction == on_fault)
        sigaction(SIGSEGV, &previous_action, NULL);
}

void ump_check_start(struct ump_runtime *runtime)
{
    const struct sigaction action = { .sa_sigaction = on_fault,
                                      .sa_flags = SA_SIGINFO | SA_ONSTACK };
    struct sigaction now;

    /* Only once, as a handler that has displaced ours since may chain to it. */
    if (atomic_exchange(&watched, runtime) == runtime)
        return;
    runtime->on_shutdown = stop_checking;
    if (!sigaction(SIGSEGV, NULL, &now) && now.sa_sigaction != on_fault)
        sigaction(SIGSEGV, &action, &previous_action);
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
