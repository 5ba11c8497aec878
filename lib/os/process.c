#include "os/process.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>

static atomic_bool child, ending, had_threads, threaded_parent;

static void before_fork(void)
{
    if (!__libc_single_threaded)
        had_threads = true;
}

static void in_child(void)
{
    child = true;
    threaded_parent = had_threads;
}

/* A fork matters even before the library's first use, as the program may have started threads. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(before_fork, NULL, in_child);
}

bool ump_process_is_child(void)
{
    return child;
}

bool ump_process_forked_from_threads(void)
{
    return threaded_parent;
}

void ump_process_note_ending(void)
{
    ending = true;
}

bool ump_process_is_ending(void)
{
    return ending;
}

const char *ump_name_if_loaded(const char *name)
{
    Dl_info library;

    return dladdr(name, &library) ? name : "an unloaded kernel";
}
