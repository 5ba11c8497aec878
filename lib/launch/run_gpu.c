#include "launch/run.h"

#include "cuda/enqueue.h"
#include "cuda/timeline.h"
#include "pool/travel.h"

/* A warp takes several words only once there are enough warps to fill the card several times. */
#define WARPS_PER_MULTIPROCESSOR 256
#define MOST_WORDS_PER_WARP 8

int ump_run_on_gpu(struct ump_pool *pool, const struct ump_kernel_ *kernel, struct ump_job_ *job)
{
    struct ump_device *device = pool->device;
    size_t warps = WARPS_PER_MULTIPROCESSOR * ump_max((size_t)device->traits.multiprocessors, 1);
    /* The bus is the limit then, and it does best when pages are read in order. */
    size_t most = job->remote ? 1 : MOST_WORDS_PER_WARP;

    job->stream = device->main.stream;
    job->words_per_warp = (uint32_t)ump_clamp((job->end_word - job->first_word) / warps, 1, most);
    if (kernel->form != UMP_FORM_STEP_ || kernel->node_size)
        atomic_store_explicit(&device->last_kernel, kernel->name, memory_order_relaxed);

    ump_cuda_event marker = ump_timeline_open(device, job->stream);
    int error = ump_enqueue(kernel, job);

    ump_timeline_close(
        device, job->stream, marker,
        &(struct ump_span){ .name = kernel->name, .category = "kernel", .pool = pool->name });
    return error;
}

struct pipeline {
    struct ump_pool *pool;
    const struct ump_route *route;
    size_t chunk_bytes;
};

static struct ump_transfer chunk_at(const struct pipeline *line, size_t index)
{
    size_t offset = index * line->chunk_bytes;
    bool staged = line->route->way == UMP_WAY_RING && !line->pool->nodes.backend->unified;

    return (struct ump_transfer){
        .offset = offset,
        .bytes = ump_min(line->chunk_bytes, line->route->bytes - offset),
        .card =
            line->route->address + (staged ? index % UMP_RING_SLOTS * line->chunk_bytes : offset),
    };
}

static int bring_in(const struct pipeline *line, size_t index)
{
    struct ump_device *device = line->pool->device;
    struct ump_transfer chunk = chunk_at(line, index);
    int error = 0;

    if (!line->route->chunks_in)
        return 0;
    if (line->route->way == UMP_WAY_RING && index >= UMP_RING_SLOTS)
        error = device->cuda->stream_wait(device->in, device->slot_free[index % UMP_RING_SLOTS]);
    chunk.to_device = true;
    chunk.stream = device->in;
    if (!error)
        error = ump_travel(line->pool, &line->pool->nodes, &chunk);
    return error ? error : ump_device_relay(device, device->in, device->main.stream);
}

static int send_out(const struct pipeline *line, size_t index)
{
    struct ump_device *device = line->pool->device;
    struct ump_transfer chunk = chunk_at(line, index);
    int error = 0;

    chunk.stream = line->route->chunks_out ? device->out : device->main.stream;
    if (line->route->chunks_out) {
        error = ump_device_relay(device, device->main.stream, device->out);
        if (!error)
            error = ump_travel(line->pool, &line->pool->nodes, &chunk);
    }
    if (error || line->route->way != UMP_WAY_RING)
        return error;
    return device->cuda->event_record(device->slot_free[index % UMP_RING_SLOTS], chunk.stream);
}

/* After this the main stream stands for all three, even if a step failed. */
static int rejoin(struct ump_device *device, ump_stream side)
{
    int error = ump_device_relay(device, side, device->main.stream);

    return error ? ump_device_await(device, side) : 0;
}

int ump_run_in_chunks(struct ump_pool *pool, const struct ump_kernel_ *kernel,
                      const struct ump_job_ *whole, const struct ump_route *route, bool *began)
{
    struct ump_device *device = pool->device;
    const struct pipeline line = { pool, route,
                                   (size_t)route->chunk_words * 32 * pool->head.stride };
    struct ump_job_ job = *whole;
    int error = ump_device_relay(device, device->main.stream, device->in);

    for (size_t i = 0; !error && i * route->chunk_words < whole->end_word; i++) {
        struct ump_transfer chunk = chunk_at(&line, i);

        job.first_word = (uint32_t)(i * route->chunk_words);
        job.end_word = (uint32_t)ump_min(job.first_word + route->chunk_words, whole->end_word);
        /* The kernel adds ref * stride as ever, so a slot of the ring gets a base before itself. */
        job.view[0].base = (char *)((uintptr_t)chunk.card - chunk.offset);
        /* Once a chunk has run there is no going back. */
        error = UMP_RETRY_ONCE(device, bring_in(&line, i));
        if (!error)
            error = *began ? UMP_RETRY_ONCE(device, ump_run_on_gpu(pool, kernel, &job))
                           : ump_run_on_gpu(pool, kernel, &job);
        *began |= !error;
        if (!error)
            error = UMP_RETRY_ONCE(device, send_out(&line, i));
    }

    int in_error = error ? rejoin(device, device->in) : 0, out_error = rejoin(device, device->out);

    return error ? error : in_error ? in_error : out_error;
}
