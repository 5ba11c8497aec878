/* A host turn at every step, under the default policy, against two ways to do it by hand. */
#include "bench/gpu.h"
#include "bench/groups.h"

static void round_trip(struct twin *twin)
{
    twin_upload(twin);
    twin_advance(twin, 1);
    twin_download(twin);
    twin_wait(twin);
}

static double time_array(void *state)
{
    struct twin *twin = state;
    const double start = now();

    round_trip(twin);
    array_turn(twin->host, twin->count, &twin->history);
    return now() - start;
}

/* Its buffers are page-locked and kept between steps, and its host turn is free. */
struct flattener {
    struct zone_list list;
    struct twin buffer;
};

static double time_flattened(void *state)
{
    struct flattener *flattener = state;
    struct zone *flat = flattener->buffer.host;
    const double start = now();
    size_t i = 0;

    for (const struct list_zone *zone = flattener->list.head; zone; zone = zone->next)
        flat[i++].motion = zone->motion;
    round_trip(&flattener->buffer);
    i = 0;
    for (struct list_zone *zone = flattener->list.head; zone; zone = zone->next)
        zone->motion = flat[i++].motion;
    flattener->list.history.steps++;
    return now() - start;
}

void group_turns(void)
{
    const size_t count = settings.nodes, stride = sizeof(struct zone);
    struct flattener flattener = { list_create(count), twin_create_blank(count, stride) };
    struct zones zones = zones_create(count, stride, settings.backend, NULL);
    struct zones streamed = zones_create(count, stride, settings.backend, "stream");
    struct twin array = twin_create(count, stride);
    struct contestant field[] = {
        { .run = zones_time_turn, .state = &zones },
        { .name = "page-locked copy, kernel, copy back", .run = time_array, .state = &array },
        { .name = "flatten a malloc list, the same, unflatten",
          .run = time_flattened,
          .state = &flattener },
        { .run = zones_time_turn, .state = &streamed },
    };

    for (int turn = 0; turn < LEARNING_TURNS; turn++)
        zones_time_turn(&zones);
    race(field, COUNT_OF(field), 1, settings.repeats);
    zones_finish(&zones);
    zones_finish(&streamed);
    twin_check(&array, "the page-locked round trip");
    twin_destroy(&array);
    twin_destroy(&flattener.buffer);
    list_finish(&flattener.list);
    report_times("step, against an array", settings.backend, &field[0], &field[1], AT_MOST(0.70));
    report_times("step, against a list", settings.backend, &field[0], &field[2], SPEEDUP(20));
    report_times("step, under policy stream", settings.backend, &field[3], &field[1], NO_BAR);
}
