/* The cost of a launch, on a pool so small that the kernel takes no time. */
#include "bench/gpu.h"
#include "bench/groups.h"

#define LAUNCHES 1000
#define NODES 1000

static double time_pool(void *zones)
{
    return zones_time_batch(zones) * LAUNCHES;
}

static double time_bare(void *twin)
{
    const double start = now();

    twin_advance(twin, LAUNCHES);
    twin_wait(twin);
    return now() - start;
}

void group_launches(void)
{
    struct zones zones = zones_create(NODES, sizeof(struct zone), settings.backend, NULL);
    struct twin twin = twin_create(NODES, sizeof(struct zone));
    struct contestant pair[] = {
        { .run = time_pool, .state = &zones },
        { .name = "bare <<<>>> launches", .run = time_bare, .state = &twin },
    };
    uint64_t before, moved;

    zones.batch = LAUNCHES;
    time_pool(&zones);
    before = zones_bytes_moved(&zones);
    race(pair, COUNT_OF(pair), 1, settings.repeats);
    moved = zones_bytes_moved(&zones) - before;
    zones_finish(&zones);
    twin_download(&twin);
    twin_check(&twin, "the bare launches");
    twin_destroy(&twin);
    report_times("1,000 launches", settings.backend, &pair[0], &pair[1], AT_MOST(1.3));
    report_amount("bytes moved", settings.backend, "bytes", (double)moved, NULL, 0, AT_MOST(0));
}
