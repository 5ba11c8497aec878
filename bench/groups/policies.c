/* Patterns of use under every policy, and how near `auto` comes to the best fixed one. */
#include "bench/groups.h"
#include "bench/host_steps.h"

#include <stdio.h>

/* `auto` is last. */
static const char *const policies[] = { "demand",    "prefetch", "resident", "read-mostly",
                                        "zero-copy", "stream",   "auto" };
#define POLICIES COUNT_OF(policies)

/* One pattern under one policy, which all of its pools have. */
struct trial {
    const char *policy;
    size_t count;
    struct zones zones;
    struct host_steps steps;
    struct ump_pool *queries;
    size_t query_count;
    uint32_t lookups; /* rounds so far */
};

static void create_zones(struct trial *trial)
{
    trial->zones = zones_create(trial->count, sizeof(struct zone), settings.backend, trial->policy);
}

static void create_queries(struct trial *trial)
{
    struct ump_view view;

    trial->queries =
        dense_pool(trial->query_count, sizeof(struct query), settings.backend, trial->policy);
    must(ump_host_view(trial->queries, UMP_READ_WRITE, &view));
    for (ump_ref ref = 1; ref <= trial->query_count; ref++)
        UMP_VIEW_AT(struct query, view, ref)->sum = ref;
}

static void finish_queries(struct trial *trial)
{
    struct ump_view view;
    size_t wrong = 0;

    must(ump_host_view(trial->queries, UMP_READ, &view));
#pragma omp parallel for reduction(+ : wrong)
    for (size_t ref = 1; ref <= trial->query_count; ref++) {
        struct lookup lookup = { 0, (uint32_t)trial->count };
        uint32_t sum = (uint32_t)ref;

        for (; lookup.round < trial->lookups; lookup.round++)
            sum += first_energy(looked_up((ump_ref)ref, lookup));
        wrong += UMP_VIEW_AT(const struct query, view, (ump_ref)ref)->sum != sum;
    }
    if (wrong)
        fail("wrong result: %zu look-ups under %s", wrong, trial->policy);
    must(ump_pool_destroy(trial->queries));
}

/* A step: a map, then the host writes. */
static double time_turns(void *state)
{
    struct trial *trial = state;

    return (zones_time_turn(&trial->zones) + zones_time_turn(&trial->zones)) / 2;
}

/* A phase: 30 maps, then the host writes. */
static double time_phase(void *state)
{
    struct trial *trial = state;

    trial->zones.batch = 30;
    return zones_time_turn(&trial->zones);
}

/* A step: the GPU reads the table at random, then the host reads it. */
static double time_table(void *state)
{
    struct trial *trial = state;
    const int steps = 8;
    const double start = now();

    for (int step = 0; step < steps; step++) {
        must(look_up(UMP_USES(UMP_UPDATES(trial->queries), UMP_READS(trial->zones.pool)),
                     (struct lookup){ trial->lookups++, (uint32_t)trial->count }));
        must(ump_wait());
        zones_read(&trial->zones);
    }
    return (now() - start) / steps;
}

/* One map over a fresh pool, then the host reads. Page-locking and device allocation count. */
static double time_pass(void *state)
{
    struct trial *trial = state;
    double start, seconds;

    create_zones(trial);
    start = now();
    zones_advance(&trial->zones, 1);
    zones_read(&trial->zones);
    seconds = now() - start;
    zones_finish(&trial->zones);
    return seconds;
}

/* A step: the GPU writes a few nodes, and says that they are few; then the host writes them. */
static double time_touch(void *state)
{
    struct trial *trial = state;
    const int steps = 16;
    double start = 0;

    /* Steps are so short that the first, which is not timed, mostly shows who ran before. */
    for (int step = -1; step < steps; step++) {
        if (!step)
            start = now();
        must(touch(UMP_USES(UMP_READS(trial->queries),
                            UMP_USE(trial->zones.pool, UMP_READ_WRITE | UMP_SPARSE)),
                   1));
        trial->zones.history.touches++;
        zones_touch(&trial->zones);
    }
    return (now() - start) / steps;
}

/* A step: a map, with no host turn. */
static double time_too_big(void *state)
{
    struct trial *trial = state;

    trial->zones.batch = 3;
    return zones_time_batch(&trial->zones);
}

static double time_steps(void *state)
{
    return host_steps_time(&((struct trial *)state)->steps);
}

static const struct pattern {
    const char *name;
    double (*run)(void *trial);
    size_t nodes_per_query;       /* 0 for no second pool */
    bool fresh;                   /* each sample makes its own pool */
    bool limited;                 /* the pool is 1.5 times the device limit */
    const struct host_step *step; /* for time_steps */
} patterns[] = {
    { .name = "host and GPU in turns", .run = time_turns },
    { .name = "long GPU phase", .run = time_phase },
    { .name = "read-only table", .run = time_table, .nodes_per_query = 4 },
    { .name = "one pass", .run = time_pass, .fresh = true },
    { .name = "sparse touch", .run = time_touch, .nodes_per_query = TOUCH_SPACING },
    { .name = "1.5x device memory", .run = time_too_big, .limited = true },
    { .name = "read one node", .run = time_steps, .step = &step_read },
    { .name = "kept pointer", .run = time_steps, .step = &step_read_kept },
    { .name = "append 100", .run = time_steps, .step = &step_append },
    { .name = "replace 100", .run = time_steps, .step = &step_replace },
    { .name = "walk in slot order", .run = time_steps, .step = &step_walk },
    { .name = "walk at random", .run = time_steps, .step = &step_walk_shuffled },
};

/* Races `count` policies from `first` on, with all of their pools alive at once. */
static void race_policies(const struct pattern *pattern, size_t nodes, struct contestant *row,
                          size_t first, size_t count)
{
    struct trial trials[POLICIES];

    for (size_t i = first; i < first + count; i++) {
        trials[i] = (struct trial){ .policy = policies[i], .count = nodes };
        row[i] = (struct contestant){ policies[i], pattern->run, .state = &trials[i] };
        if (pattern->step)
            trials[i].steps = host_steps_create(pattern->step, nodes, policies[i], true);
        else if (!pattern->fresh)
            create_zones(&trials[i]);
        if (pattern->nodes_per_query) {
            trials[i].query_count = (nodes - 1) / pattern->nodes_per_query + 1;
            create_queries(&trials[i]);
        }
    }
    if (pattern->step)
        host_steps_race(pattern->step, row + first, count);
    else
        race(row + first, count, pattern->fresh ? 1 : LEARNING_TURNS, settings.repeats);
    for (size_t i = first; i < first + count; i++) {
        if (pattern->nodes_per_query)
            finish_queries(&trials[i]);
        if (pattern->step)
            host_steps_finish(&trials[i].steps);
        else if (!pattern->fresh)
            zones_finish(&trials[i].zones);
        row[i].state = NULL;
    }
}

static void run_pattern(const struct pattern *pattern, struct contestant *row)
{
    const size_t nodes = settings.nodes / 4;

    if (!pattern->limited) {
        race_policies(pattern, nodes, row, 0, POLICIES);
        return;
    }
    /* Under a limit the pools would evict each other, so each runs alone. */
    for (size_t i = 0; i < POLICIES; i++) {
        restart_with_limit(nodes * sizeof(struct zone) * 2 / 3);
        race_policies(pattern, nodes, row, i, 1);
    }
    restart_with_limit(0);
}

static void report_auto(const struct pattern *pattern, const struct contestant *row)
{
    const struct contestant *best = row;
    char name[64];

    for (size_t i = 1; i < POLICIES - 1; i++)
        if (row[i].seconds.median < best->seconds.median)
            best = &row[i];
    snprintf(name, sizeof name, "%s, auto against the best", pattern->name);
    report_times(name, settings.backend, &row[POLICIES - 1], best,
                 AT_MOST(pattern->fresh  ? 1.7
                         : pattern->step ? 1.15
                                         : 1.10));
}

void group_policies(void)
{
    struct contestant matrix[COUNT_OF(patterns)][POLICIES];

    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        run_pattern(&patterns[i], matrix[i]);
        report_matrix_row(patterns[i].name, settings.backend, matrix[i], POLICIES, i == 0);
    }
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        report_auto(&patterns[i], matrix[i]);
}
