/* Whole lives of default pools: create, fill, launch, read back and destroy. */
#include "bench/groups.h"
#include "bench/usage.h"
#include "bench/zones.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define SMALL_POOL 100
#define MOST_THREADS 160
#define MOST_REPEATS 3

/* Ten times, and half as much again for the caches that the larger case outgrows. */
#define ABOUT_TEN AT_MOST(15)

/* Each thread has `pools` of `nodes`, and all are alive at once. */
struct load {
    size_t threads, pools, nodes;
    struct usage growth; /* the most that was seen */
    pthread_barrier_t meeting;
};

static struct zones launch_new_pool(size_t nodes)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct zone, next);
    struct zones zones = { .count = nodes, .live = nodes, .stride = sizeof(struct zone) };

    config.backend = settings.backend;
    must(ump_pool_create(&config, &zones.pool));
    for (size_t i = 0; i < nodes; i++)
        if (ump_alloc(zones.pool) != i + 1)
            fail("a new pool's refs are not dense: %s", ump_last_message());
    array_fill(UMP_AT(struct zone, zones.pool, 1), nodes, zones.stride);
    zones_advance(&zones, 1);
    return zones;
}

static void *live(void *state)
{
    struct load *load = state;
    struct zones *all = must_malloc(load->pools * sizeof *all);

    for (size_t i = 0; i < load->pools; i++)
        all[i] = launch_new_pool(load->nodes);
    pthread_barrier_wait(&load->meeting);
    pthread_barrier_wait(&load->meeting);
    for (size_t i = 0; i < load->pools; i++)
        zones_finish(&all[i]);
    free(all);
    return NULL;
}

static void note_growth(double *most, double before, double after)
{
    if (after - before > *most)
        *most = after - before;
}

static double time_load(void *state)
{
    struct load *load = state;
    pthread_t threads[MOST_THREADS] = { 0 };

    malloc_trim(0);
    pthread_barrier_init(&load->meeting, NULL, (unsigned)load->threads + 1);

    const struct usage before = usage_now();
    const double start = now();

    for (size_t i = 0; i < load->threads; i++)
        if (pthread_create(&threads[i], NULL, live, load))
            fail("cannot start %zu threads", load->threads);
    pthread_barrier_wait(&load->meeting);
    must(ump_wait());

    const double paused = now();
    const struct usage after = usage_now();
    const double pause = now() - paused;

    pthread_barrier_wait(&load->meeting);
    for (size_t i = 0; i < load->threads; i++)
        pthread_join(threads[i], NULL);

    const double seconds = now() - start - pause;

    pthread_barrier_destroy(&load->meeting);
    note_growth(&load->growth.host, before.host, after.host);
    note_growth(&load->growth.page_tables, before.page_tables, after.page_tables);
    note_growth(&load->growth.device, before.device, after.device);
    return seconds;
}

static void report_growth(const char *what, const char *side, double large, double small)
{
    char name[96];

    snprintf(name, sizeof name, "%s: %s", what, side);
    /* The driver counts in blocks of 2 MiB, so a small case may take none. */
    report_amount(name, settings.backend, "MiB", large / 0x1p20, small > 0 ? "a tenth" : NULL,
                  small / 0x1p20, small > 0 ? ABOUT_TEN : NO_BAR);
}

static void compare(const char *unit, size_t count, struct load *large, struct load small)
{
    struct contestant pair[] = { { .run = time_load, .state = large },
                                 { .name = "a tenth", .run = time_load, .state = &small } };
    char what[64];

    race(pair, COUNT_OF(pair), 0,
         settings.repeats < MOST_REPEATS ? settings.repeats : MOST_REPEATS);
    snprintf(what, sizeof what, "%zu %s", count, unit);
    report_times(what, settings.backend, &pair[0], &pair[1], ABOUT_TEN);
    report_growth(what, "resident set", large->growth.host, small.growth.host);
    if (!settings.no_gpu)
        report_growth(what, "device", large->growth.device, small.growth.device);
}

#define LOAD(t, p, n) ((struct load){ .threads = (t), .pools = (p), .nodes = (n) })

void group_scale(void)
{
    const size_t count = settings.quick ? 100 : 10000, team = settings.quick ? 10 : MOST_THREADS;
    struct load nodes = LOAD(1, 1, settings.nodes), pools = LOAD(1, count, SMALL_POOL);
    struct load threads = LOAD(team, 10, SMALL_POOL);

    warm_up();
    compare("nodes", nodes.nodes, &nodes, LOAD(1, 1, nodes.nodes / 10));
    compare("threads of 10 pools", team, &threads, LOAD(team / 10, 10, SMALL_POOL));
    compare("pools of 100 nodes", count, &pools, LOAD(1, count / 10, SMALL_POOL));
    report_amount("those pools at once: resident set", settings.backend, "MiB",
                  pools.growth.host / 0x1p20, NULL, 0, AT_MOST(256));
    if (pools.growth.page_tables > 0)
        report_amount("those pools at once: the kernel's page tables", settings.backend, "MiB",
                      pools.growth.page_tables / 0x1p20, NULL, 0, NO_BAR);
    if (!settings.no_gpu)
        report_amount("those pools at once: device", settings.backend, "MiB",
                      pools.growth.device / 0x1p20, NULL, 0, AT_MOST(256));
}
