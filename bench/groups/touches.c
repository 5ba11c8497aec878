/* A map and then a few touches by the host, with no settings, against the same step by hand. */
#include "bench/gpu.h"
#include "bench/groups.h"
#include "bench/host_steps.h"

#include <stdio.h>

struct by_hand {
    struct twin twin;
    void (*use)(struct by_hand *hand);
    unsigned batch;
    uint32_t picks;
};

static void copy_zones(struct twin *twin, ump_ref first, size_t count, enum cudaMemcpyKind kind)
{
    struct zone *host = (struct zone *)twin->host + (first - 1);
    struct zone *device = (struct zone *)twin->device + (first - 1);
    const bool up = kind == cudaMemcpyHostToDevice;

    CUDA(cudaMemcpyAsync(up ? device : host, up ? host : device, count * sizeof *host, kind,
                         twin->stream));
}

static void check_copied(struct twin *twin, ump_ref ref)
{
    if (!motion_is_right(&((struct zone *)twin->host)[ref - 1].motion, ref, twin->history))
        fail("wrong result: zone %u, copied by hand", ref);
}

static void read_one(struct by_hand *hand)
{
    const ump_ref ref = pick_ref(&hand->picks, hand->twin.count);

    copy_zones(&hand->twin, ref, 1, cudaMemcpyDeviceToHost);
    twin_wait(&hand->twin);
    check_copied(&hand->twin, ref);
}

/* The array does not grow: its last zones are made again, which sends the same bytes. */
static void append(struct by_hand *hand)
{
    struct twin *twin = &hand->twin;
    const ump_ref first = (ump_ref)twin->count - FEW_NODES + 1;

    twin_wait(twin);
    for (ump_ref ref = first; ref <= twin->count; ref++)
        ((struct zone *)twin->host)[ref - 1].motion = expected_motion(ref, twin->history);
    copy_zones(twin, first, FEW_NODES, cudaMemcpyHostToDevice);
}

static void replace(struct by_hand *hand)
{
    struct twin *twin = &hand->twin;
    ump_ref refs[FEW_NODES];

    for (int i = 0; i < FEW_NODES; i++)
        copy_zones(twin, refs[i] = pick_ref(&hand->picks, twin->count), 1, cudaMemcpyDeviceToHost);
    twin_wait(twin);
    for (int i = 0; i < FEW_NODES; i++) {
        check_copied(twin, refs[i]);
        ((struct zone *)twin->host)[refs[i] - 1].motion = expected_motion(refs[i], twin->history);
        copy_zones(twin, refs[i], 1, cudaMemcpyHostToDevice);
    }
}

static double time_by_hand(void *state)
{
    struct by_hand *hand = state;
    const double start = now();

    for (unsigned i = 0; i < hand->batch; i++) {
        twin_advance(&hand->twin, 1);
        hand->use(hand);
    }
    return (now() - start) / hand->batch;
}

static void report_step(const char *what, size_t count, const struct contestant *pair, double limit)
{
    char name[80];

    snprintf(name, sizeof name, "%s, %zu nodes", what, count);
    report_times(name, settings.backend, &pair[0], &pair[1], limit ? AT_MOST(limit) : NO_BAR);
}

static const struct glance {
    const char *name, *baseline;
    const struct host_step *step;
    void (*by_hand)(struct by_hand *hand);
    double limit[2]; /* at a sixteenth of the nodes, and at all; 0 for none */
} glances[] = {
    { "read one node", "kernel, 32-byte copy", &step_read, read_one, { 1.6, 1.15 } },
    { "read by a kept pointer", "kernel, 32-byte copy", &step_read_kept, read_one, { 2.5, 1.35 } },
    { "append 100", "kernel, one small copy", &step_append, append, { 2.5, 1.25 } },
    { "replace 100", "kernel, 100 small copies each way", &step_replace, replace, { 0, 3 } },
};

static void race_glance(const struct glance *glance, size_t count, double limit)
{
    struct host_steps steps = host_steps_create(glance->step, count, NULL, true);
    struct by_hand hand = { twin_create(count, sizeof(struct zone)), glance->by_hand,
                            settings.quick ? 1 : glance->step->batch, 0 };
    struct contestant pair[] = {
        { .run = host_steps_time, .state = &steps },
        { .name = glance->baseline, .run = time_by_hand, .state = &hand },
    };

    host_steps_race(glance->step, pair, COUNT_OF(pair));
    host_steps_finish(&steps);
    twin_download(&hand.twin);
    twin_wait(&hand.twin);
    twin_check(&hand.twin, glance->baseline);
    twin_destroy(&hand.twin);
    report_step(glance->name, count, pair, limit);
}

/* auto, but the host's first touch takes the whole pool. */
static void whole_pool(const struct ump_facts *facts, struct ump_plan *plan)
{
    ump_policy_find("auto")(facts, plan);
    if (facts->event == UMP_EVENT_HOST)
        plan->move = UMP_MOVE_ALL;
}

static void race_walk(const char *name, const struct host_step *step, size_t count)
{
    struct host_steps steps[] = { host_steps_create(step, count, NULL, true),
                                  host_steps_create(step, count, "whole-pool", false) };
    struct contestant pair[] = {
        { .run = host_steps_time, .state = &steps[0] },
        { .name = "the whole pool at once, unguarded", .run = host_steps_time, .state = &steps[1] },
    };

    host_steps_race(step, pair, COUNT_OF(pair));
    host_steps_finish(&steps[0]);
    host_steps_finish(&steps[1]);
    report_step(name, count, pair, 1.1);
}

static double time_waiting(void *state)
{
    struct zones *zones = state;
    const double start = now();

    for (unsigned i = 0; i < zones->batch; i++) {
        zones_advance(zones, 1);
        must(ump_wait());
    }
    return (now() - start) / zones->batch;
}

/* What a launch on managed memory pays for kept pointers. */
static void race_waiting(size_t count)
{
    struct zones zones = zones_create(count, sizeof(struct zone), settings.backend, NULL);
    struct contestant pair[] = {
        { .run = time_waiting, .state = &zones },
        { .name = "queued launches", .run = zones_time_batch, .state = &zones },
    };

    zones.batch = settings.quick ? 2 : 100;
    race(pair, COUNT_OF(pair), 1, settings.repeats);
    zones_finish(&zones);
    report_step("waiting for each launch", count, pair, 0);
}

void group_touches(void)
{
    const size_t counts[] = { settings.nodes / 16, settings.nodes };

    must(ump_policy_register("whole-pool", whole_pool));
    for (size_t size = 0; size < COUNT_OF(counts); size++) {
        for (size_t i = 0; i < COUNT_OF(glances); i++)
            race_glance(&glances[i], counts[size], glances[i].limit[size]);
        race_walk("walk in slot order", &step_walk, counts[size]);
        race_walk("walk at random", &step_walk_shuffled, counts[size]);
    }
    race_waiting(counts[0]);
}
