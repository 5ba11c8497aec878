#include "heap/lifetime.h"

#include "base/log.h"
#include "heap/tracts.h"
#include <stdlib.h>
#include <umpool/detail/hooks.h>
#include <unistd.h>

/* glibc runs these destructors at exit before any atexit handler, however late it was added. */
extern int at_thread_exit(void (*run)(void *), void *data,
                          void *library) __asm__("__cxa_thread_atexit_impl") __attribute__((weak));

static atomic_bool ending, severed;
static _Thread_local unsigned bars;

bool ump_lifetime_allows_cuda(void)
{
    /* Settling starts the runtime, whose lock a log handler's thread may hold. */
    return !severed && !bars && (ump_site_peek() || !ump_log_in_handler());
}

bool ump_lifetime_is_ending(void)
{
    return ending;
}

static void at_exit(void)
{
    ending = true;
}

static void at_main_exit(void *unused)
{
    (void)unused;
    at_exit();
}

void ump_lifetime_watch_exit(void)
{
    static atomic_bool watching;

    if (!atomic_exchange(&watching, true) && atexit(at_exit))
        watching = false;
}

void ump_lifetime_bar(void)
{
    bars++;
}

void ump_lifetime_unbar(void)
{
    bars--;
}

void ump_heap_in_callback_(bool inside)
{
    if (inside)
        ump_lifetime_bar();
    else
        ump_lifetime_unbar();
}

static void in_parent(void)
{
    ump_tracts_after_fork(false);
}

/* A child may start CUDA for itself only if its parent had not. */
static void in_child(void)
{
    const struct ump_site *site = ump_site_peek();

    severed = site && site->device;
    ump_tracts_after_fork(true);
}

/* This early, our fork handlers are the innermost, so the program's own may use the heap. */
__attribute__((constructor(101))) static void watch_process(void)
{
    pthread_atfork(ump_tracts_before_fork, in_parent, in_child);
    if (at_thread_exit && gettid() == getpid())
        at_thread_exit(at_main_exit, NULL, &ending);
}
