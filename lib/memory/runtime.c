#include "memory/runtime.h"

#include "config.h"
#include "memory/report.h"
#include "os/process.h"
#include "pool/check.h"
#include "pool/fork.h"
#include "pool/pool.h"
#include "pool/scratch.h"
#include <stdlib.h>
#include <string.h>

UMP_PROCESS_LOCK(instance_lock);
static struct ump_runtime *_Atomic instance;
static atomic_uint generation;

const char *ump_version(void)
{
    return PACKAGE_VERSION;
}

/* It makes no CUDA call and releases nothing: later exit handlers may still use their pools. */
static void at_exit(void)
{
    struct ump_runtime *runtime = instance;

    if (!runtime)
        return;
    ump_report_print(runtime);
    ump_trace_finish(&runtime->platform.trace);
}

/* Destructors run after all exit handlers, any of which may yet destroy a pool. */
static __attribute__((destructor)) void after_exit_handlers(void)
{
    struct ump_runtime *runtime = instance;

    if (runtime && runtime->platform.options.check)
        ump_report_leaks(runtime);
}

/* Managed nodes go with CUDA, so from here on each access asks whether it is still there. */
static void before_cuda_exits(void)
{
    struct ump_runtime *runtime = instance;

    ump_process_note_ending();
    /* A log handler or a signal handler that exits may hold the lock. */
    if (!runtime || pthread_mutex_trylock(&runtime->lock))
        return;
    for (struct ump_pool *pool = runtime->first_pool; pool; pool = pool->next)
        for (size_t i = 0; pool->nodes.backend->unified && i < UMP_COUNT(pool->head.open); i++)
            __atomic_store_n(&pool->head.open[i], 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&runtime->lock);
}

/* This early, the program's own fork handlers run outside ours, and may use pools. */
__attribute__((constructor(102))) static void watch_forks(void)
{
    pthread_atfork(ump_pools_before_fork, ump_pools_in_parent, ump_pools_in_child);
}

static ump_status create_instance(void)
{
    static bool exit_hooked;
    struct ump_runtime *runtime = calloc(1, sizeof *runtime);

    if (!runtime)
        return ump_fail(UMP_ERR_NOMEM, "out of memory while starting");

    ump_status status = ump_platform_init(&runtime->platform);

    if (status) {
        free(runtime);
        return status;
    }
    pthread_mutex_init(&runtime->creating, NULL);
    pthread_mutex_init(&runtime->lock, NULL);
    if (!exit_hooked)
        exit_hooked = atexit(at_exit) == 0;
    if (runtime->platform.options.check)
        ump_check_start(runtime);
    instance = runtime;
    generation++;
    return UMP_OK;
}

ump_status ump_runtime_get(struct ump_runtime **runtime)
{
    pthread_mutex_lock(&instance_lock);
    ump_status status = instance ? UMP_OK : create_instance();
    *runtime = instance;
    pthread_mutex_unlock(&instance_lock);
    return status;
}

struct ump_runtime *ump_runtime_peek(void)
{
    return instance;
}

struct ump_runtime *ump_runtime_hold(void)
{
    pthread_mutex_lock(&instance_lock);
    return instance;
}

void ump_runtime_let_go(void)
{
    pthread_mutex_unlock(&instance_lock);
}

unsigned ump_runtime_generation(void)
{
    return generation;
}

ump_status ump_shutdown(void)
{
    struct ump_runtime *runtime = instance;

    if (!runtime)
        return UMP_OK;
    if (runtime->first_pool)
        return ump_fail(UMP_ERR_BUSY, "cannot shut down: pool '%s' still exists",
                        runtime->first_pool->stats.name);
    if (runtime->ensembles)
        return ump_fail(UMP_ERR_BUSY, "cannot shut down: an ensemble still exists");
    pthread_mutex_lock(&instance_lock);
    instance = NULL;
    pthread_mutex_unlock(&instance_lock);
    ump_report_print(runtime);
    ump_report_release(runtime);
    ump_scratch_return(runtime, NULL);
    if (runtime->platform.options.check)
        ump_check_stop();
    ump_platform_release(&runtime->platform);
    pthread_mutex_destroy(&runtime->creating);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime);
    return UMP_OK;
}

void ump_runtime_add(struct ump_runtime *runtime, struct ump_pool *pool)
{
    static atomic_bool exit_hooked;

    /* CUDA has started, so this handler runs before its own. */
    if (pool->device && !atomic_exchange(&exit_hooked, true) && atexit(before_cuda_exits))
        exit_hooked = false;
    pthread_mutex_lock(&runtime->lock);
    pool->previous = runtime->last_pool;
    *(pool->previous ? &pool->previous->next : &runtime->first_pool) = pool;
    runtime->last_pool = pool;
    pthread_mutex_unlock(&runtime->lock);
}

void ump_runtime_remove(struct ump_runtime *runtime, struct ump_pool *pool)
{
    pthread_mutex_lock(&runtime->lock);
    *(pool->previous ? &pool->previous->next : &runtime->first_pool) = pool->next;
    *(pool->next ? &pool->next->previous : &runtime->last_pool) = pool->previous;
    if (runtime->next_to_evict == pool)
        runtime->next_to_evict = pool->next;
    if (!pool->is_buffer)
        ump_report_retire(runtime, &pool->stats);
    pthread_mutex_unlock(&runtime->lock);
}

void ump_runtime_to_report(struct ump_pool *pool, bool wanted)
{
    struct ump_runtime *runtime = pool->runtime;

    if (pool->to_report == wanted)
        return;
    pthread_mutex_lock(&runtime->lock);
    if (wanted) {
        pool->previous_to_report = runtime->last_to_report;
        pool->next_to_report = NULL;
    }

    struct ump_pool *previous = pool->previous_to_report, *next = pool->next_to_report;

    if (previous)
        previous->next_to_report = wanted ? pool : next;
    else
        runtime->first_to_report = wanted ? pool : next;
    *(next ? &next->previous_to_report : &runtime->last_to_report) = wanted ? pool : previous;
    pool->to_report = wanted;
    pthread_mutex_unlock(&runtime->lock);
}

ump_status ump_remember_for_wait(ump_status status)
{
    struct ump_runtime *runtime = status ? ump_runtime_peek() : NULL;

    if (!runtime)
        return status;
    pthread_mutex_lock(&runtime->lock);
    if (!runtime->launch_error) {
        runtime->launch_error = status;
        snprintf(runtime->launch_message, sizeof runtime->launch_message, "%s", ump_last_message());
    }
    pthread_mutex_unlock(&runtime->lock);
    return status;
}

void ump_copy_out(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    memcpy(to, from, ump_min(to_size, from_size));
}
