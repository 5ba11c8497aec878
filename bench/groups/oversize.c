/* A pool that does not fit must stream at the speed of the bus, and stay within its limit. */
#include "bench/gpu.h"
#include "bench/groups.h"

#include <math.h>
#include <string.h>

struct two_way {
    struct twin up, down;
};

/* Each direction starts with good zones on the side that it reads, and rubbish on the other. */
static struct two_way two_way_create(void)
{
    struct two_way copy = { twin_create(settings.nodes, sizeof(struct zone)),
                            twin_create_blank(settings.nodes, sizeof(struct zone)) };
    void *filled = copy.up.device;

    copy.up.device = copy.down.device;
    copy.down.device = filled;
    return copy;
}

static double time_two_way(void *state)
{
    struct two_way *copy = state;
    const double start = now();

    twin_upload(&copy->up);
    twin_download(&copy->down);
    twin_wait(&copy->up);
    twin_wait(&copy->down);
    return now() - start;
}

static void two_way_finish(struct two_way *copy)
{
    twin_check(&copy->down, "the copy from the GPU");
    twin_download(&copy->up);
    twin_check(&copy->up, "the copy to the GPU");
    twin_destroy(&copy->up);
    twin_destroy(&copy->down);
}

/* Asking the driver takes time, so these steps are not timed. */
static double most_in_use(struct zones *zones)
{
    double most = 0;

    for (int step = 0; step < 2; step++) {
        zones_advance(zones, 1);
        most = fmax(most, device_bytes_in_use());
        must(ump_wait());
        most = fmax(most, device_bytes_in_use());
    }
    return most;
}

void group_oversize(void)
{
    const size_t bytes = settings.nodes * sizeof(struct zone), limit = bytes / 4;
    struct two_way copy = two_way_create();
    struct zones zones;
    double before, most;
    struct contestant pair[] = {
        { .run = zones_time_batch, .state = &zones },
        { .name = "page-locked copy, both ways at once", .run = time_two_way, .state = &copy },
    };

    load_kernels();
    time_two_way(&copy);
    restart_with_limit(limit);
    before = device_bytes_in_use();
    zones = zones_create(settings.nodes, sizeof(struct zone), settings.backend, "stream");
    most = most_in_use(&zones);
    race(pair, COUNT_OF(pair), 1, settings.repeats);
    most = fmax(most, most_in_use(&zones));
    zones_finish(&zones);
    restart_with_limit(0);
    two_way_finish(&copy);

    report_times("map", settings.backend, &pair[0], &pair[1], SPEEDUP(0.85));
    report_amount("node bytes in and out", settings.backend, "GB/s",
                  2e-9 * (double)bytes / pair[0].seconds.median, pair[1].name,
                  2e-9 * (double)bytes / pair[1].seconds.median, NO_BAR);
    /* With managed memory the driver decides what stays. */
    report_amount("most device memory, by cudaMemGetInfo", settings.backend, "MiB",
                  (most - before) / 0x1p20, "UMPOOL_DEVICE_LIMIT", (double)limit / 0x1p20,
                  strcmp(settings.backend, "mirror") ? NO_BAR : AT_MOST(1));
}
