#include "platform/process.h"

#include <dlfcn.h>
#include <stdatomic.h>

static atomic_bool child, ending;

static void in_child(void)
{
    child = true;
}

/* A fork matters even before the library's first use, as the program may have used OpenMP. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, in_child);
}

bool ump_process_is_child(void)
{
    return child;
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
