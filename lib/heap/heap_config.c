#include "heap/heap_config.h"

#include "os/process.h"
#include <umpool/detail/hooks.h>

UMP_PROCESS_LOCK(publishing);
static const struct ump_backend_selection *_Atomic chosen;
static atomic_bool relinked;
static atomic_int captures;
static _Thread_local unsigned forbidden;

const struct ump_backend_selection *ump_heap_config_get(void)
{
    static struct ump_backend_selection kept;

    if (chosen)
        return chosen;

    const struct ump_options options = ump_options_peek();
    struct ump_backend_selection config;
    struct ump_runtime *runtime;

    /* A second runtime would write over the first one's trace, so only the program starts one. */
    if (!ump_runtime_generation() && ump_runtime_get(&runtime))
        ump_log(UMP_LOG_WARN, "the heap goes on with default options in place of bad ones");
    if (!ump_backend_choose_direct(&options, UMP_HEAP_NAME, &config))
        return NULL;

    /* Threads that got here together all take the first one's answer. */
    pthread_mutex_lock(&publishing);
    if (!chosen) {
        kept = config;
        chosen = &kept;
    }
    pthread_mutex_unlock(&publishing);
    return chosen;
}

const struct ump_backend_selection *ump_heap_config_peek(void)
{
    return chosen;
}

struct ump_device *ump_heap_device(void)
{
    return chosen ? chosen->device : NULL;
}

void ump_heap_announce_(void)
{
    const struct ump_options options = ump_options_peek();
    struct ump_runtime *runtime;

    relinked = true;

    /* The runtime prints at exit. Starting it makes no CUDA call, and it logs its own failure. */
    if (options.stats || options.trace)
        (void)ump_runtime_get(&runtime);
}

bool ump_heap_is_relinked(void)
{
    return relinked;
}

bool ump_heap_may_call_cuda(void)
{
    if (forbidden || (ump_heap_device() && ump_forked_after_cuda()))
        return false;
    /* Choosing starts the runtime, whose lock a log handler's thread may hold. */
    return chosen || !ump_log_in_handler();
}

void ump_heap_forbid_cuda(void)
{
    forbidden++;
}

void ump_heap_allow_cuda(void)
{
    forbidden--;
}

void ump_heap_in_callback_(bool inside)
{
    if (inside)
        ump_heap_forbid_cuda();
    else
        ump_heap_allow_cuda();
}

void ump_heap_capturing_(int change)
{
    /* A capture may have been begun by code that has no hooks. */
    for (int now = captures; now + change >= 0;)
        if (atomic_compare_exchange_weak(&captures, &now, now + change))
            break;
}

bool ump_heap_is_capturing(void)
{
    return captures > 0;
}
