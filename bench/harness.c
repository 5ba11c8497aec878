#include "harness.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct settings settings;

void fail(const char *format, ...)
{
    va_list arguments;

    fflush(stdout);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    /* Other threads may still be running, so exit handlers must not. */
    _Exit(1);
}

void must(ump_status status)
{
    if (status != UMP_OK)
        fail("%s: %s", ump_status_string(status), ump_last_message());
}

void *must_malloc(size_t bytes)
{
    void *memory = malloc(bytes);

    if (!memory)
        fail("no memory for %zu bytes", bytes);
    return memory;
}

bool parse_count(const char *text, size_t low, size_t high, size_t *count)
{
    char *end;

    errno = 0;
    *count = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno && *count >= low && *count <= high;
}

void restart_with_limit(size_t bytes)
{
    char text[32];

    must(ump_shutdown());
    snprintf(text, sizeof text, "%zu", bytes);
    if (bytes ? setenv("UMPOOL_DEVICE_LIMIT", text, 1) : unsetenv("UMPOOL_DEVICE_LIMIT"))
        fail("cannot set UMPOOL_DEVICE_LIMIT");
}

double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

struct samples {
    double sorted[MAX_REPEATS], spent;
};

static void take_sample(struct contestant *contestant, struct samples *samples)
{
    const double seconds = contestant->run(contestant->state);
    const unsigned last = contestant->seconds.samples;
    double *sorted = samples->sorted;
    unsigned at = last;

    for (; at > 0 && sorted[at - 1] > seconds; at--)
        sorted[at] = sorted[at - 1];
    sorted[at] = seconds;
    samples->spent += seconds;
    contestant->seconds = (struct summary){ (sorted[last / 2] + sorted[(last + 1) / 2]) / 2,
                                            sorted[0], sorted[last], last + 1 };
}

void race(struct contestant *contestants, size_t count, unsigned warm_ups, unsigned repeats)
{
    struct samples *samples = must_malloc(count * sizeof *samples);
    double best = INFINITY;

    for (size_t i = 0; i < count; i++) {
        samples[i] = (struct samples){ 0 };
        contestants[i].seconds = (struct summary){ 0 };
        for (unsigned turn = 0; turn < warm_ups; turn++)
            contestants[i].run(contestants[i].state);
    }
    for (unsigned round = 0; round < repeats; round++) {
        for (size_t i = 0; i < count; i++) {
            const struct summary *seconds = &contestants[i].seconds;

            if (round >= 3 && samples[i].spent > 0.25 && seconds->low > 4 * best)
                continue;
            take_sample(&contestants[i], &samples[i]);
            best = fmin(best, seconds->low);
        }
    }
    free(samples);
}
