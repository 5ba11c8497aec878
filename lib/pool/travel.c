#include "pool/travel.h"

#include "cuda/timeline.h"
#include "pool/hazards.h"

int ump_travel(struct ump_pool *pool, struct ump_region *region,
               const struct ump_transfer *transfer)
{
    struct ump_platform *platform = &pool->runtime->platform;
    const struct ump_span span = { .name = transfer->to_device ? "to device" : "to host",
                                   .category = "move",
                                   .pool = pool->name,
                                   .note = region == &pool->bitmap ? "bitmap" : NULL,
                                   .bytes = transfer->bytes };
    double opened = ump_span_begin(platform, span.name);
    ump_cuda_event marker = ump_timeline_open(pool->device, transfer->stream);
    int error = region->backend->move(region, transfer);

    ump_timeline_close(pool->device, transfer->stream, marker, &span);
    ump_span_end(platform, opened, span);
    if (!error && transfer->to_device)
        pool->stats.bytes_to_device += transfer->bytes;
    else if (!error)
        pool->stats.bytes_to_host += transfer->bytes;
    return error;
}

static int move_range(struct ump_pool *pool, struct ump_region *region, bool to_device, size_t from,
                      size_t end)
{
    const struct ump_transfer transfer = { .to_device = to_device,
                                           .offset = from,
                                           .bytes = end - from,
                                           .card = region->card + from,
                                           .stream = pool->device->main.stream };
    /* Exclusive memory that goes home is taken from the GPU's readers too. */
    int error = ump_hazards_join(pool, !to_device && ump_region_is_exclusive(region) ? UMP_WRITE
                                                                                     : UMP_READ);

    if (error)
        return error;
    error = ump_travel(pool, region, &transfer);
    /* Noted even on failure, since some pieces may be queued. */
    ump_hazards_note(pool, to_device ? UMP_READ : UMP_WRITE);
    return error;
}

int ump_travel_home(struct ump_pool *pool, struct ump_region *region)
{
    if (region->host_current)
        return 0;
    ump_travel_speed_up(pool, region, region->extent);

    int error = move_range(pool, region, false, 0, region->extent);

    if (error)
        return error;
    region->host_current = true;
    region->device_current &= region->backend->keeps_both(region);
    return 0;
}

int ump_travel_out(struct ump_pool *pool, struct ump_region *region, size_t bytes)
{
    size_t there = region->device_current ? region->extent : 0;

    if (there >= bytes)
        return 0;

    int error = move_range(pool, region, true, there, bytes);

    if (error)
        return error;
    region->extent = bytes;
    region->device_current = true;
    region->host_current &= region->backend->keeps_both(region);
    return 0;
}

void ump_travel_advise(struct ump_region *region, enum ump_prefer prefer, bool read_mostly)
{
    bool kept_both = region->backend->keeps_both(region);

    region->backend->advise(region, prefer, read_mostly);
    /* The driver keeps one copy of each page, and need not say which. The host may have had copies
     * that we do not know of, from its own faults. */
    if (kept_both && !region->backend->keeps_both(region) && region->device_current)
        region->host_current = region->device_current = false;
}

void ump_travel_speed_up(struct ump_pool *pool, struct ump_region *region, size_t bytes)
{
    if (bytes > UMP_BLOCK && !region->cannot_expose)
        ump_travel_expose(pool, region, bytes);
}

int ump_travel_expose(struct ump_pool *pool, struct ump_region *region, size_t bytes)
{
    if (bytes <= region->exposed)
        return 0;

    int error = ump_hazards_wait(pool, UMP_WRITE);

    if (error)
        return error;
    error = ump_device_note(pool->device, region->backend->expose(region, bytes));
    if (error && !region->cannot_expose && !pool->device->failure)
        ump_log(UMP_LOG_WARN, "pool '%s': cannot page-lock %s (%s), so copies will be slower",
                pool->name, ump_size_text(bytes).text, pool->device->cuda->error_text(error));
    region->cannot_expose = error != 0;
    return error;
}
