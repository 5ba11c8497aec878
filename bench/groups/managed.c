/* What the library's hints are worth: a managed pool against cudaMallocManaged with none. */
#include "bench/gpu.h"
#include "bench/groups.h"
#include "config.h"

#include <string.h>

#if UMP_HAVE_MANAGED

struct bare {
    struct zone *zones;
    struct history history;
    unsigned batch;
};

static struct bare bare_create(unsigned batch)
{
    void *zones;

    CUDA(cudaMallocManaged(&zones, settings.nodes * sizeof(struct zone), cudaMemAttachGlobal));
    array_fill(zones, settings.nodes, sizeof(struct zone));
    return (struct bare){ zones, .batch = batch };
}

static void bare_finish(const struct bare *bare)
{
    array_check("bare managed memory", bare->zones, settings.nodes, sizeof(struct zone),
                bare->history);
    CUDA(cudaFree(bare->zones));
}

static void bare_maps(struct bare *bare)
{
    CUDA(bare_advance(bare->zones, settings.nodes, bare->batch, NULL));
    CUDA(cudaDeviceSynchronize());
    bare->history.steps += bare->batch;
}

static double time_bare_batch(void *state)
{
    struct bare *bare = state;
    const double start = now();

    bare_maps(bare);
    return (now() - start) / bare->batch;
}

static double time_bare_turn(void *state)
{
    struct bare *bare = state;
    const double start = now();

    bare_maps(bare);
    array_turn(bare->zones, settings.nodes, &bare->history);
    return now() - start;
}

static const struct pattern {
    const char *name;
    double (*pool)(void *zones), (*bare)(void *bare);
    unsigned batch;
} patterns[] = {
    { "map, no host turn", zones_time_batch, time_bare_batch, 20 },
    { "a map and a host turn", zones_time_turn, time_bare_turn, 1 },
    { "30 maps and a host turn", zones_time_turn, time_bare_turn, 30 },
};

static void run_pattern(const struct pattern *pattern)
{
    struct zones zones = zones_create(settings.nodes, sizeof(struct zone), "managed", NULL);
    struct bare bare = bare_create(pattern->batch);
    struct contestant pair[] = {
        { .run = pattern->pool, .state = &zones },
        { .name = "cudaMallocManaged, no hints", .run = pattern->bare, .state = &bare },
    };

    zones.batch = pattern->batch;
    race(pair, COUNT_OF(pair), LEARNING_TURNS, settings.repeats);
    zones_finish(&zones);
    bare_finish(&bare);
    report_times(pattern->name, "managed", &pair[0], &pair[1], NO_BAR);
}

void group_managed(void)
{
    if (strcmp(settings.backend, "managed")) {
        report_skip("all cases", "they need --backend managed");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        run_pattern(&patterns[i]);
}

#else

void group_managed(void)
{
    report_skip("all cases", "umpool was built with --disable-managed");
}

#endif
