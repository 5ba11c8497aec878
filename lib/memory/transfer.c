/* Moves a buffer's bytes between the sides, and prepares its pages for that. */
#include "memory/internal.h"

int ump_transfer(struct ump_buffer *buffer, const struct ump_transfer *transfer)
{
    struct ump_buffer_set *set = buffer->set;
    struct ump_platform *platform = &set->runtime->platform;
    const struct ump_span span = { .name = transfer->to_device ? "to device" : "to host",
                                   .category = "move",
                                   .pool = set->stats.name,
                                   .note = buffer->role,
                                   .bytes = transfer->bytes };
    const double opened = ump_span_begin(platform, span.name);
    ump_cuda_event event = ump_timeline_open(set->device, transfer->stream);
    const int error = buffer->region.backend->move(&buffer->region, transfer);

    ump_timeline_close(set->device, transfer->stream, event, &span);
    ump_span_end(platform, opened, span);
    if (!error)
        *(transfer->to_device ? &set->stats.bytes_to_device : &set->stats.bytes_to_host) +=
            transfer->bytes;
    return error;
}

static int move_range(struct ump_buffer *buffer, enum ump_side to, struct ump_byte_range range)
{
    struct ump_buffer_set *set = buffer->set;
    const bool to_device = to == UMP_SIDE_DEVICE;
    const struct ump_transfer transfer = {
        .to_device = to_device,
        .offset = range.offset,
        .bytes = range.bytes,
        .device_address = buffer->region.device_address + range.offset,
        .stream = set->device->main.stream,
    };
    /* Exclusive memory that goes home is taken from the GPU's readers too. */
    int error = ump_hazards_join(
        set, !to_device && ump_region_is_exclusive(&buffer->region) ? UMP_WRITE : UMP_READ);

    if (error)
        return error;
    error = ump_transfer(buffer, &transfer);
    /* Noted even on failure, since some pieces may be queued. */
    ump_hazards_note(set, to_device ? UMP_READ : UMP_WRITE);
    if (!error)
        ump_residency_copied(buffer, to, range.offset + range.bytes);
    return error;
}

int ump_transfer_to_host(struct ump_buffer *buffer)
{
    const struct ump_byte_range missing = ump_residency_missing(buffer, UMP_SIDE_HOST, SIZE_MAX);

    if (ump_buffer_is_on(buffer, UMP_SIDE_HOST))
        return 0;
    ump_pin_for_copies(buffer, missing.bytes);
    return move_range(buffer, UMP_SIDE_HOST, missing);
}

int ump_transfer_to_device(struct ump_buffer *buffer, size_t bytes)
{
    const struct ump_byte_range missing = ump_residency_missing(buffer, UMP_SIDE_DEVICE, bytes);

    return missing.bytes ? move_range(buffer, UMP_SIDE_DEVICE, missing) : 0;
}

void ump_advise(struct ump_buffer *buffer, enum ump_prefer prefer, bool read_mostly)
{
    struct ump_region *region = &buffer->region;
    const bool had_copies = region->backend->unified && region->read_mostly;

    region->backend->advise(region, prefer, read_mostly);
    /* The driver keeps one copy of each page, and need not say which. The host may have had copies
     * that we do not know of, from its own faults. */
    if (had_copies && !region->read_mostly && ump_buffer_is_on(buffer, UMP_SIDE_DEVICE))
        ump_residency_scattered(buffer);
}

int ump_pin(struct ump_buffer *buffer, size_t bytes)
{
    struct ump_buffer_set *set = buffer->set;
    struct ump_region *region = &buffer->region;

    if (bytes <= region->exposed)
        return 0;

    int error = ump_hazards_wait(set, UMP_WRITE);

    if (error)
        return error;
    error = ump_device_note(set->device, region->backend->expose(region, bytes));
    if (error && !region->cannot_expose && !set->device->failure)
        ump_log(UMP_LOG_WARN, "pool '%s': cannot page-lock %s (%s), so copies will be slower",
                set->stats.name, ump_size_text(bytes).text, set->device->cuda->error_text(error));
    region->cannot_expose = error != 0;
    return error;
}

void ump_pin_for_copies(struct ump_buffer *buffer, size_t bytes)
{
    if (bytes > UMP_BLOCK && !buffer->region.cannot_expose)
        ump_pin(buffer, bytes);
}
