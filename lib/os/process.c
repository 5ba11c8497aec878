#include "os/process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* glibc runs these destructors at exit before any atexit handler, however late it was added. */
extern int at_thread_exit(void (*run)(void *), void *data,
                          void *library) __asm__("__cxa_thread_atexit_impl") __attribute__((weak));

static atomic_bool child, exiting, ending, had_threads, threaded_parent;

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

static void at_main_thread_exit(void *unused)
{
    (void)unused;
    exiting = true;
}

/* A fork matters even before the library's first use, as the program may have started threads. */
__attribute__((constructor(101))) static void watch_process(void)
{
    pthread_atfork(before_fork, NULL, in_child);
    if (at_thread_exit && gettid() == getpid())
        at_thread_exit(at_main_thread_exit, NULL, &exiting);
}

bool ump_process_is_child(void)
{
    return child;
}

bool ump_process_forked_from_threads(void)
{
    return threaded_parent;
}

bool ump_process_is_exiting(void)
{
    return exiting || ending;
}

void ump_process_watch_exit(void)
{
    static atomic_bool watching;

    if (!atomic_exchange(&watching, true) && atexit(ump_process_note_ending))
        watching = false;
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

/* `timeout` and batch systems signal a process and then its group. Signals this close are one. */
#define SAME_REQUEST_MS 1000

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

UMP_PROCESS_LOCK(lock);
static unsigned catchers;
static atomic_int caught;
static _Atomic int64_t caught_ms;

static void set_handler(int number, void (*handler)(int))
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };

    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

/* A later signal gets its default action, so that Ctrl-C can still end a trial that hangs. */
static void on_signal(int number)
{
    int64_t now = (int64_t)(ump_seconds() * 1e3), first = 0;

    if (atomic_compare_exchange_strong(&caught_ms, &first, now)) {
        caught = number;
    } else if (now - first >= SAME_REQUEST_MS) {
        set_handler(number, SIG_DFL);
        raise(number);
    }
}

static void swap_handlers(void (*from)(int), void (*to)(int))
{
    for (size_t i = 0; i < UMP_COUNT(stop_signals); i++) {
        struct sigaction present;

        if (!sigaction(stop_signals[i], NULL, &present) && present.sa_handler == from)
            set_handler(stop_signals[i], to);
    }
}

void ump_signals_catch(void)
{
    pthread_mutex_lock(&lock);
    if (!catchers++) {
        caught = 0;
        caught_ms = 0;
        swap_handlers(SIG_DFL, on_signal);
    }
    pthread_mutex_unlock(&lock);
}

void ump_signals_release(void)
{
    pthread_mutex_lock(&lock);
    if (!--catchers)
        swap_handlers(on_signal, SIG_DFL);
    pthread_mutex_unlock(&lock);
}

int ump_signal_caught(void)
{
    return caught;
}
