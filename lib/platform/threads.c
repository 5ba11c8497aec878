#include "platform/threads.h"

#include "platform/log.h"
#include "platform/pages.h"
#include "platform/process.h"
#include <omp.h>

/* Of the addresses left under ulimit -v. */
#define STACKS_SHARE 4

static size_t stack_bytes(void)
{
    size_t bytes = 8 * UMP_MIB;
    pthread_attr_t attributes;

    if (!pthread_getattr_default_np(&attributes)) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return bytes;
}

/* OpenMP ends the process if it cannot start a thread. */
static int affordable(int wanted)
{
    const size_t stacks = ump_pages_left() / STACKS_SHARE / stack_bytes();
    const int threads = (int)ump_min((size_t)wanted, stacks + 1);

    if (threads < wanted)
        ump_log(UMP_LOG_INFO, "ulimit -v leaves room for %d of %d threads", threads, wanted);
    return threads;
}

int ump_cpu_threads(void)
{
    /* OpenMP keeps a team for each thread that has led one. */
    static _Thread_local int wanted = 1, granted = 1;

    if (ump_process_is_child())
        return 1;

    const int most = omp_get_max_threads();

    if (most != wanted)
        granted = affordable(wanted = most);
    return granted;
}

/* clang enters OpenMP at the start of any function that holds a region. */
static __attribute__((noinline)) void share_out(ump_part_fn *run, const void *context, size_t parts)
{
#pragma omp parallel for num_threads(ump_cpu_threads())
    for (size_t part = 0; part < parts; part++)
        run(context, part);
}

void ump_each_part(ump_part_fn *run, const void *context, size_t parts, bool serial)
{
    if (!serial && parts > 1) {
        share_out(run, context, parts);
        return;
    }
    for (size_t part = 0; part < parts; part++)
        run(context, part);
}
