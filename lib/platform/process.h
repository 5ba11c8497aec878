/* Where the process is in its life: forked, exiting, or past a dlclose. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Whether it came from a fork, with no exec since. */
bool ump_process_is_child(void);

/* And from a parent that had started threads. POSIX does not let such a child start any. */
bool ump_process_forked_from_threads(void);

/* From this call on, CUDA's exit handlers may have run. */
void ump_process_note_ending(void);
bool ump_process_is_ending(void);

/* A kernel's name, for a message; other words if its library has been unloaded since. */
const char *ump_name_if_loaded(const char *name);

/* Defines a lock that a forked child finds open, whichever of its parent's threads had it. */
#define UMP_PROCESS_LOCK(name)                                       \
    static pthread_mutex_t name;                                     \
    static void name##_reopen(void)                                  \
    {                                                                \
        pthread_mutex_init(&(name), NULL);                           \
    }                                                                \
    __attribute__((constructor(101))) static void name##_watch(void) \
    {                                                                \
        pthread_atfork(NULL, NULL, name##_reopen);                   \
    }                                                                \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER
