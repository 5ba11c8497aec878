#include "os/signals.h"

#include "base/util.h"
#include "os/process.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* `timeout` and batch systems signal a process and then its group, which is not impatience. */
#define PATIENCE_MS 1000

static const int stoppers[] = { SIGINT, SIGTERM, SIGHUP };

/* Signals belong to the process, and so does this. */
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
    } else if (now - first >= PATIENCE_MS) {
        set_handler(number, SIG_DFL);
        raise(number);
    }
}

static void swap_handlers(void (*from)(int), void (*to)(int))
{
    for (size_t i = 0; i < UMP_COUNT(stoppers); i++) {
        struct sigaction present;

        if (!sigaction(stoppers[i], NULL, &present) && present.sa_handler == from)
            set_handler(stoppers[i], to);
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
