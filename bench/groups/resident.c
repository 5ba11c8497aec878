/* A resident map against its floor, a device-to-device copy of the same bytes. */
#include "bench/gpu.h"
#include "bench/groups.h"

#include <stdio.h>

struct copy {
    struct twin to;
    void *from;
    unsigned batch;
};

static double time_copies(void *state)
{
    struct copy *copy = state;
    const double start = now();

    for (unsigned i = 0; i < copy->batch; i++)
        CUDA(cudaMemcpyAsync(copy->to.device, copy->from, copy->to.bytes, cudaMemcpyDeviceToDevice,
                             copy->to.stream));
    twin_wait(&copy->to);
    return (now() - start) / copy->batch;
}

static void run_size(size_t stride, double limit)
{
    struct zones zones = zones_create(settings.nodes, stride, settings.backend, NULL);
    struct twin source = twin_create(settings.nodes, stride);
    struct copy copy = { twin_create_blank(settings.nodes, stride), source.device, 20 };
    struct contestant pair[] = {
        { .run = zones_time_batch, .state = &zones },
        { .name = "device-to-device copy", .run = time_copies, .state = &copy },
    };
    char name[32];

    zones.batch = copy.batch;
    race(pair, COUNT_OF(pair), 2, settings.repeats);
    zones_finish(&zones);
    twin_download(&copy.to);
    twin_check(&copy.to, "the device-to-device copy");
    twin_destroy(&copy.to);
    twin_destroy(&source);
    snprintf(name, sizeof name, "map, %zu-byte nodes", stride);
    report_times(name, settings.backend, &pair[0], &pair[1], AT_MOST(limit));
}

void group_resident(void)
{
    run_size(sizeof(struct zone), 1.15);
    run_size(sizeof(struct zone44), 1.25);
    run_size(sizeof(struct zone64), 1.25);
}
