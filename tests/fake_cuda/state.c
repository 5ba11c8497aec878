/* The lock, entry to and exit from a call, and reset. */
#include "internal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct dbl_state dbl;
_Thread_local struct dbl_thread dbl_self;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;
static _Thread_local const char *call_name;
static unsigned epoch;

/* The program's malloc may be one that hands out the double's own memory. */
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("cudart double: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *dbl_new(size_t bytes)
{
    return or_abort(__libc_calloc(1, bytes));
}

void *dbl_resize(void *memory, size_t bytes)
{
    return or_abort(__libc_realloc(memory, bytes));
}

void dbl_delete(void *memory)
{
    __libc_free(memory);
}

void dbl_lock(void)
{
    if (depth++ == 0)
        pthread_mutex_lock(&mutex);
}

void dbl_unlock(void)
{
    if (--depth == 0)
        pthread_mutex_unlock(&mutex);
}

bool dbl_is_inside(void)
{
    return depth > 0;
}

/* The lock is not taken across a fork, where it would deadlock with the program's own handlers. */
static void after_fork_in_child(void)
{
    if (depth == 0)
        pthread_mutex_init(&mutex, NULL);
    dbl.forked = dbl.used;
    dbl_report_forked();
}

/* Ahead of the pools' handler, so that a fault there is a crash and not a wait for the lock. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void start(const struct dbl_config *config)
{
    dbl_config_check(config);
    dbl = (struct dbl_state){ .config = *config,
                              .platform = dbl_platforms[config->profile],
                              .system_page = (size_t)sysconf(_SC_PAGESIZE) };
    if (config->devices == 0 && config->count_error == cudaSuccess)
        dbl.config.count_error = cudaErrorNoDevice;
    epoch++;
}

const char *dbl_enter(const char *name)
{
    const char *outer = call_name;

    dbl_lock();
    if (epoch == 0) {
        struct dbl_config config = dbl_config_from_environment();
        start(&config);
    }
    if (dbl_self.epoch != epoch)
        dbl_self = (struct dbl_thread){ .epoch = epoch };
    dbl_take_signal();
    call_name = name;
    return outer;
}

void dbl_leave(const char **outer)
{
    if (depth == 1 && !dbl.forked) {
        if (dbl.sticky)
            dbl_queue_drop();
        dbl_show_host_view();
    }
    call_name = *outer;
    dbl_unlock();
}

const char *dbl_call_name(void)
{
    return call_name;
}

void dbl_arm(void)
{
    DBL_LOCKED(NULL);
}

void dbl_reset(const struct dbl_config *config)
{
    struct dbl_config chosen = config ? *config : dbl_default_config();

    dbl_lock();
    depth = 1; /* an assertion that failed in a kernel or callback jumped past the unlock */
    call_name = NULL;
    dbl_host_restore();
    dbl_queue_drop();
    dbl_regions_reset();
    dbl_objects_reset();
    dbl_errors_reset();
    dbl_report_reset();
    start(&chosen);
    dbl_self = (struct dbl_thread){ .epoch = epoch };
    dbl_take_signal();
    dbl_unlock();
}
