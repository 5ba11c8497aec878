#include "pool/hazards.h"

static bool blocks(const struct ump_pool *pool, const struct ump_fence *fence, unsigned access)
{
    return (fence->wrote || access & UMP_WRITE) &&
           !ump_queue_done(&pool->device->foreign, fence->ticket);
}

static bool main_blocks(const struct ump_pool *pool, unsigned access)
{
    return !ump_queue_done(&pool->device->main,
                           access & UMP_WRITE ? pool->hazards.used : pool->hazards.written);
}

static void remove_fence(struct ump_pool *pool, unsigned index)
{
    struct ump_hazards *hazards = &pool->hazards;

    ump_device_return_event(pool->device, hazards->fence[index].marker);
    hazards->fence[index] = hazards->fence[--hazards->fences];
}

bool ump_hazards_pending(const struct ump_pool *pool, unsigned access)
{
    if (!pool->device)
        return false;
    for (unsigned i = 0; i < pool->hazards.fences; i++)
        if (blocks(pool, &pool->hazards.fence[i], access))
            return true;
    return main_blocks(pool, access);
}

static int wait_for_all(struct ump_pool *pool, unsigned access)
{
    struct ump_device *device = pool->device;

    for (unsigned i = pool->hazards.fences; i-- > 0;) {
        if (!blocks(pool, &pool->hazards.fence[i], access))
            continue;

        int error = UMP_RETRY_ONCE(device, device->cuda->event_sync(pool->hazards.fence[i].marker));

        ump_device_give_up(device, error);
        if (error)
            return error;
        remove_fence(pool, i);
    }
    return main_blocks(pool, access) ? ump_device_drain(device, &device->main) : 0;
}

int ump_hazards_wait(struct ump_pool *pool, unsigned access)
{
    struct ump_platform *platform = &pool->runtime->platform;

    if (!ump_hazards_pending(pool, access))
        return 0;

    double opened = ump_span_begin(platform, "umpool wait"), start = ump_seconds();
    int error = wait_for_all(pool, access);

    pool->stats.seconds_waited += ump_seconds() - start;
    ump_span_end(platform, opened,
                 (struct ump_span){ .name = "wait", .category = "wait", .pool = pool->name });
    return error;
}

int ump_hazards_finish(struct ump_pool *pool)
{
    return ump_hazards_wait(pool, UMP_WRITE);
}

void ump_hazards_note(struct ump_pool *pool, unsigned access)
{
    pool->hazards.used = ump_queue_ticket(&pool->device->main);
    if (access & UMP_WRITE)
        pool->hazards.written = pool->hazards.used;
}

int ump_hazards_join(struct ump_pool *pool, unsigned access)
{
    struct ump_device *device = pool->device;

    for (unsigned i = pool->hazards.fences; i-- > 0;) {
        const struct ump_fence *fence = &pool->hazards.fence[i];

        if (!blocks(pool, fence, access))
            continue;

        int error = device->cuda->stream_wait(device->main.stream, fence->marker);

        if (error)
            return error;
        ump_hazards_note(pool, fence->wrote ? UMP_WRITE : UMP_READ);
        remove_fence(pool, i);
    }
    return 0;
}

int ump_hazards_lend(struct ump_pool *pool, unsigned access, ump_stream stream)
{
    struct ump_device *device = pool->device;
    int error = 0;

    for (unsigned i = 0; i < pool->hazards.fences && !error; i++)
        if (blocks(pool, &pool->hazards.fence[i], access))
            error = device->cuda->stream_wait(stream, pool->hazards.fence[i].marker);
    /* Even a reader waits for all on the main stream, where an upload counts as a read. */
    if (!error && main_blocks(pool, UMP_WRITE)) {
        pthread_mutex_lock(&device->work);
        error = ump_device_relay(device, device->main.stream, stream);
        pthread_mutex_unlock(&device->work);
    }
    return error;
}

/* Leaves room for one more. A writer began after all the others, so its fence stands for them. */
static int prune_fences(struct ump_pool *pool, unsigned access)
{
    for (unsigned i = pool->hazards.fences; i-- > 0;)
        if (access & UMP_WRITE || !blocks(pool, &pool->hazards.fence[i], UMP_WRITE))
            remove_fence(pool, i);
    return pool->hazards.fences == UMP_FENCES ? ump_hazards_join(pool, UMP_WRITE) : 0;
}

int ump_hazards_fence(struct ump_pool *pool, unsigned access, ump_stream stream)
{
    struct ump_device *device = pool->device;
    ump_cuda_event marker;
    int error = ump_device_take_event(device, &marker);

    if (error)
        return error;
    error = device->cuda->event_record(marker, stream);
    if (!error)
        error = device->cuda->stream_wait(device->foreign.stream, marker);
    if (!error)
        error = prune_fences(pool, access);
    if (error) {
        ump_device_return_event(device, marker);
        return error;
    }
    pool->hazards.fence[pool->hazards.fences++] =
        (struct ump_fence){ marker, ump_queue_ticket(&device->foreign), access & UMP_WRITE };
    return 0;
}

void ump_hazards_release(struct ump_pool *pool)
{
    while (pool->hazards.fences)
        remove_fence(pool, 0);
}
