/* What every group uses: the settings, failure, and timing. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <umpool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_REPEATS 200

/* The default policy sees the pattern in one turn, and times each of two ways twice. */
#define LEARNING_TURNS 5

struct settings {
    size_t nodes;
    unsigned repeats;
    bool quick, json, oversubscribe;
    const char *json_file; /* or NULL */
    const char *backend;   /* of the GPU cases; "host" if they cannot run */
    const char *no_gpu;    /* why they cannot, or NULL */
    bool found_none;       /* a GPU was looked for in vain */
    int device;
};

extern struct settings settings;

/* Prints the message and exits with status 1. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void must(ump_status status);
void *must_malloc(size_t bytes);

/* Digits only. */
bool parse_count(const char *text, size_t low, size_t high, size_t *count);

/* Restarts the library with UMPOOL_DEVICE_LIMIT set, or unset for 0. No pool may exist. */
void restart_with_limit(size_t bytes);

/* Seconds on a steady clock. */
double now(void);

struct summary {
    double median, low, high;
    unsigned samples;
};

struct contestant {
    const char *name;
    double (*run)(void *state); /* takes one sample, and returns the seconds that count */
    void *state;
    struct summary seconds;
};

/*
 * Samples the contestants in turn, so that drift hits all alike. One that is slow, and far behind
 * the best, stops after three samples.
 */
void race(struct contestant *contestants, size_t count, unsigned warm_ups, unsigned repeats);

#endif
