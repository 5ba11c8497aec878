/*
 * Is the GPU worth it? For each size, the fewest maps between two host turns at which the GPU beats
 * the CPU, with the nodes' trip there and back. What a process pays once is left out.
 */
#include "bench/groups.h"
#include "bench/zones.h"

#include <stdio.h>

/* Each size is four times the one before, up to --nodes. */
#define SIZES 8
#define FEWEST_NODES 1024

/* A sample of a short list repeats its step until it has visited about this many nodes. */
#define VISITS (1u << 18)

enum way {
    ONE_THREAD,
    ALL_CORES,
    RESIDENT,
    IN_TURNS,
    WAYS
};

struct size {
    char name[32];
    struct contestant step[WAYS];
    unsigned break_even[RESIDENT]; /* against each CPU way; 0 for none */
};

static unsigned most_steps(void)
{
    return settings.quick ? 4 : 256;
}

static unsigned few_repeats(void)
{
    return settings.repeats < 5 ? settings.repeats : 5;
}

/* 1, 2, 3, 4, 6, 8, 12, ... */
static unsigned next_length(unsigned steps)
{
    return steps & (steps - 1) ? steps / 3 * 4 : steps + (steps + 1) / 2;
}

static struct contestant sample(const char *name, double (*run)(void *), void *state,
                                unsigned warm_ups)
{
    struct contestant alone = { .name = name, .run = run, .state = state };

    race(&alone, 1, warm_ups, few_repeats());
    alone.state = NULL;
    return alone;
}

/* The two do not take turns, so that each has the caches and its threads stay awake. */
static void time_cpu(struct size *size, size_t count)
{
    struct zone_list list = list_create(count);
    struct zones zones = zones_create(count, sizeof(struct zone), "host", NULL);

    list.batch = zones.batch = (unsigned)((VISITS - 1) / count + 1);
    size->step[ONE_THREAD] = sample("one thread", list_time_batch, &list, 0);
    size->step[ALL_CORES] = sample("all cores", zones_time_batch, &zones, 1);
    zones_finish(&zones);
    list_finish(&list);
}

static void time_gpu(struct size *size, size_t count)
{
    struct zones zones = zones_create(count, sizeof(struct zone), settings.backend, NULL);
    unsigned *even = size->break_even;

    for (; zones.batch <= most_steps() && !(even[ONE_THREAD] && even[ALL_CORES]);
         zones.batch = next_length(zones.batch)) {
        const struct contestant phase =
            sample("GPU, in turns", zones_time_turn, &zones, LEARNING_TURNS);

        if (zones.batch == 1)
            size->step[IN_TURNS] = phase;
        for (int cpu = 0; cpu < RESIDENT; cpu++)
            if (!even[cpu] && phase.seconds.median < zones.batch * size->step[cpu].seconds.median)
                even[cpu] = zones.batch;
    }
    zones.batch = 20;
    size->step[RESIDENT] = sample("GPU, resident", zones_time_batch, &zones, 2);
    zones_finish(&zones);
}

static void report_break_even(const struct size *size, enum way cpu)
{
    char name[80], reason[64];

    snprintf(name, sizeof name, "%s, break-even against %s", size->name, size->step[cpu].name);
    snprintf(reason, sizeof reason, "the GPU is still behind at %u steps", most_steps());
    if (size->break_even[cpu])
        report_amount(name, settings.backend, "steps", size->break_even[cpu], NULL, 0, NO_BAR);
    else
        report_skip(name, reason);
}

void group_worth(void)
{
    struct size sizes[SIZES] = { 0 }, *end = sizes;

    for (int shift = 2 * (SIZES - 1); shift >= 0; shift -= 2) {
        const size_t count = settings.nodes >> shift;

        if (count < FEWEST_NODES)
            continue;
        snprintf(end->name, sizeof end->name, "%zu nodes", count);
        time_cpu(end, count);
        time_gpu(end, count);
        report_matrix_row(end->name, settings.backend, end->step, WAYS, end == sizes);
        end++;
    }
    for (const struct size *size = sizes; size < end; size++) {
        report_break_even(size, ONE_THREAD);
        report_break_even(size, ALL_CORES);
    }
}
