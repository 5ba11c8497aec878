#include "pool/check.h"

#include "os/pages.h"
#include "os/process.h"
#include "pool/hazards.h"
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

_Thread_local const char *ump_running_kernel;

static struct ump_runtime *_Atomic watched;
static struct sigaction previous_action;

void ump_check_protect(struct ump_pool *pool, unsigned access)
{
    if (!ump_pages_protect(pool->nodes.host, pool->nodes.bytes, access))
        ump_log(UMP_LOG_WARN, "pool '%s': UMPOOL_CHECK cannot change its protection", pool->name);
}

void ump_check_close(struct ump_pool *pool)
{
    if (!pool->runtime->platform.options.check || pool->is_buffer || pool->gpu_holders ||
        ump_hazards_pending(pool, UMP_WRITE))
        return;
    ump_check_protect(pool, pool->nodes_open | (pool->cpu_holders ? UMP_READ : 0));
}

void ump_check_declared(struct ump_pool *pool, ump_ref ref)
{
    if (ump_running_kernel && !pool->cpu_holders)
        ump_remember_for_wait(ump_pool_fail(
            pool, UMP_ERR_INVALID, "%s used ref %" PRIu32 ", but does not declare the pool",
            ump_running_kernel, ref));
}

static const char *misuse_of(const struct ump_pool *pool)
{
    if (pool->nodes_open && pool->cpu_holders)
        return "the pool is declared read-only, but was written by";
    if (pool->nodes_open)
        return "written through a pointer that is const, or from before";
    return "a stale pointer, which UMP_AT must give again after";
}

/* The process is about to die, so the list is read without its lock and the log is bypassed. */
static void name_fault(const struct ump_runtime *runtime, const char *address)
{
    for (const struct ump_pool *pool = runtime->first_pool; pool; pool = pool->next) {
        size_t offset = (uintptr_t)address - (uintptr_t)pool->nodes.host;
        char line[UMP_MESSAGE_SIZE];

        if (offset >= pool->nodes.bytes)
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

void ump_check_start(struct ump_runtime *runtime)
{
    const struct sigaction action = { .sa_sigaction = on_fault,
                                      .sa_flags = SA_SIGINFO | SA_ONSTACK };
    struct sigaction now;

    watched = runtime;
    if (!sigaction(SIGSEGV, NULL, &now) && now.sa_sigaction != on_fault)
        sigaction(SIGSEGV, &action, &previous_action);
}

void ump_check_stop(void)
{
    struct sigaction now;

    watched = NULL;
    if (!sigaction(SIGSEGV, NULL, &now) && now.sa_sigaction == on_fault)
        sigaction(SIGSEGV, &previous_action, NULL);
}
