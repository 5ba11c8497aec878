/* What no step changes: the arithmetic, the command line and the report. */
#pragma once

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

/* Integers, so that every processor gives the same result. */
static inline ANYWHERE uint32_t stir(uint32_t sample)
{
    for (int round = 0; round < 100; round++)
        sample = (sample ^ sample >> 15) * 747796405u + 1;
    return sample;
}

static inline int samples_in(int cell)
{
    return 8 + cell % 32;
}

static inline uint32_t first_sample(int cell, int index)
{
    return (uint32_t)cell * 64 + (uint32_t)index;
}

static inline void *checked(void *block)
{
    if (!block)
        errx(EXIT_FAILURE, "out of memory");
    return block;
}

struct run {
    int cells, steps;
    double began, built;
    const char *place;
};

static inline double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline int count_from(const char *text)
{
    char *end;
    const long count = strtol(text, &end, 10);

    if (end == text || *end || count < 1 || count > 10000000)
        errx(2, "a count must be from 1 to 10000000, not '%s'", text);
    return (int)count;
}

static inline struct run begin_run(int argc, char **argv)
{
    struct run run = { 20000, 20, now(), 0, "CPU" };

    if (argc > 3)
        errx(2, "usage: %s [CELLS [STEPS]]", argv[0]);
    if (argc > 1)
        run.cells = count_from(argv[1]);
    if (argc > 2)
        run.steps = count_from(argv[2]);
    return run;
}

static inline void report(struct run run, uint64_t result)
{
    printf("result %016llx\nbuild %.4f s, steps %.4f s on the %s\n", (unsigned long long)result,
           run.built - run.began, now() - run.built, run.place);
    if (fflush(stdout))
        err(EXIT_FAILURE, "cannot write the output");
}
