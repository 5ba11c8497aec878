/* UMPOOL_TRACE: a timeline in the Trace Event format. Each process writes a file of its own. */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <umpool/base.h>

struct ump_trace {
    pthread_mutex_t lock;
    bool on;
    FILE *file; /* NULL once finished */
    bool seekable;
    char shared[PATH_MAX]; /* the name that processes share, resolved; "" for a pipe or a device */
    char path[PATH_MAX];   /* this process's */
    double origin;
    int owner; /* the process that `file` is for */
};

struct ump_span {
    const char *name, *category;
    const char *pool, *note; /* or NULL */
    uint64_t bytes;
    double start, seconds; /* by ump_seconds() */
    int track;             /* 0 for the calling thread's */
};

/* With a NULL path, tracing is off. */
ump_status ump_trace_open(struct ump_trace *trace, const char *path);
void ump_trace_after_fork(struct ump_trace *trace);
void ump_trace_finish(struct ump_trace *trace);

void ump_trace_name_track(struct ump_trace *trace, int track, const char *name);
void ump_trace_add(struct ump_trace *trace, const struct ump_span *span);
