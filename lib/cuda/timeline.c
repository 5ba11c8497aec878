#include "cuda/timeline.h"

#include "base/util.h"
#include <stdlib.h>
#include <string.h>

/* Above every thread id that Linux gives out. */
#define FIRST_TRACK (1 << 23)

/* A program that never waits must not gather events without end. */
#define COLLECT_EVERY 1024

static const char *const track_names[] = { "work", "chunks in", "chunks out" };

struct pending {
    struct pending *next;
    ump_cuda_event opened, closed;
    struct ump_span span;
    char strings[];
};

struct ump_timeline {
    ump_cuda_event origin;
    double origin_time;
    struct pending *first, **last;
    size_t added;
};

static int track_of(const struct ump_device *device, int lane)
{
    return FIRST_TRACK + device->index * (int)UMP_COUNT(track_names) + lane;
}

static ump_cuda_event stamp(struct ump_device *device, ump_stream stream)
{
    ump_cuda_event event;

    if (device->cuda->event_create(&event, true))
        return NULL;
    if (!device->cuda->event_record(event, stream))
        return event;
    device->cuda->event_destroy(event);
    return NULL;
}

static void discard(struct ump_device *device, ump_cuda_event event)
{
    if (event && !device->failure)
        device->cuda->event_destroy(event);
}

void ump_timeline_start(struct ump_device *device)
{
    struct ump_timeline *timeline = device->trace->on ? calloc(1, sizeof *timeline) : NULL;

    if (!timeline)
        return;
    timeline->origin = stamp(device, device->main.stream);
    if (!timeline->origin || device->cuda->event_sync(timeline->origin)) {
        discard(device, timeline->origin);
        free(timeline);
        return;
    }
    timeline->origin_time = ump_seconds();
    timeline->last = &timeline->first;
    device->timeline = timeline;
    for (size_t lane = 0; lane < UMP_COUNT(track_names); lane++) {
        char name[48];

        snprintf(name, sizeof name, "GPU %d: %s", device->index, track_names[lane]);
        ump_trace_name_track(device->trace, track_of(device, (int)lane), name);
    }
}

static void drop_first(struct ump_device *device)
{
    struct ump_timeline *timeline = device->timeline;
    struct pending *first = timeline->first;

    timeline->first = first->next;
    if (!timeline->first)
        timeline->last = &timeline->first;
    discard(device, first->opened);
    discard(device, first->closed);
    free(first);
}

void ump_timeline_stop(struct ump_device *device)
{
    if (!device->timeline)
        return;
    while (device->timeline->first)
        drop_first(device);
    discard(device, device->timeline->origin);
    free(device->timeline);
    device->timeline = NULL;
}

ump_cuda_event ump_timeline_open(struct ump_device *device, ump_stream stream)
{
    return device->timeline ? stamp(device, stream) : NULL;
}

void ump_timeline_close(struct ump_device *device, ump_stream stream, ump_cuda_event opened,
                        const struct ump_span *span)
{
    if (!opened)
        return;

    size_t name_size = strlen(span->name) + 1, pool_size = span->pool ? strlen(span->pool) + 1 : 0;
    struct pending *entry = malloc(sizeof *entry + name_size + pool_size);
    ump_cuda_event closed = entry ? stamp(device, stream) : NULL;

    if (!closed) {
        discard(device, opened);
        free(entry);
        return;
    }
    *entry = (struct pending){ .opened = opened, .closed = closed, .span = *span };
    entry->span.name = memcpy(entry->strings, span->name, name_size);
    if (span->pool)
        entry->span.pool = memcpy(entry->strings + name_size, span->pool, pool_size);
    entry->span.track = track_of(device, stream == device->in ? 1 : stream == device->out ? 2 : 0);

    pthread_mutex_lock(&device->lock);
    *device->timeline->last = entry;
    device->timeline->last = &entry->next;
    bool due = ++device->timeline->added % COLLECT_EVERY == 0;
    pthread_mutex_unlock(&device->lock);
    if (due)
        ump_timeline_collect(device);
}

void ump_timeline_collect(struct ump_device *device)
{
    struct ump_timeline *timeline = device->timeline;

    if (!timeline)
        return;
    pthread_mutex_lock(&device->lock);
    for (struct pending *entry; (entry = timeline->first); drop_first(device)) {
        float length, offset;
        int error = device->cuda->event_elapsed(&length, entry->opened, entry->closed);

        if (error == UMP_CUDA_NOT_READY)
            break;
        if (error || device->cuda->event_elapsed(&offset, timeline->origin, entry->opened))
            continue;
        entry->span.start = timeline->origin_time + 1e-3 * offset;
        entry->span.seconds = 1e-3 * length;
        ump_trace_add(device->trace, &entry->span);
    }
    pthread_mutex_unlock(&device->lock);
}
