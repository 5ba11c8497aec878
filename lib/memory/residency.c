/* Which side has a buffer's current bytes. buffer.h has the table of states. */
#include "memory/internal.h"

static bool keeps_both(const struct ump_buffer *buffer)
{
    const struct ump_region *region = &buffer->region;

    return !region->backend->unified || region->read_mostly;
}

void ump_residency_reset(struct ump_buffer *buffer)
{
    buffer->residency = (struct ump_residency){ .host_current = true };
}

bool ump_buffer_is_on(const struct ump_buffer *buffer, enum ump_side side)
{
    return side == UMP_SIDE_HOST ? buffer->residency.host_current
                                 : buffer->residency.device_current;
}

size_t ump_residency_extent(const struct ump_buffer *buffer)
{
    return buffer->residency.extent;
}

size_t ump_residency_device_bytes(const struct ump_buffer *buffer)
{
    return buffer->residency.device_current ? buffer->residency.extent : 0;
}

struct ump_byte_range ump_residency_missing(const struct ump_buffer *buffer, enum ump_side side,
                                            size_t bytes)
{
    const struct ump_residency *state = &buffer->residency;
    const size_t there = ump_min(ump_residency_device_bytes(buffer), bytes);

    if (side == UMP_SIDE_DEVICE)
        return (struct ump_byte_range){ there, bytes - there };
    return (struct ump_byte_range){ 0, state->host_current ? 0 : ump_min(state->extent, bytes) };
}

void ump_residency_copied(struct ump_buffer *buffer, enum ump_side to, size_t end)
{
    struct ump_residency *state = &buffer->residency;

    if (to == UMP_SIDE_HOST) {
        state->host_current = true;
        state->device_current &= keeps_both(buffer);
    } else {
        state->extent = end;
        state->device_current = true;
        state->host_current &= keeps_both(buffer);
    }
}

/* A side that is not current has no bytes to write to, so the other keeps its own. */
void ump_residency_written(struct ump_buffer *buffer, enum ump_side by)
{
    struct ump_residency *state = &buffer->residency;

    if (by == UMP_SIDE_DEVICE)
        state->host_current &= !state->device_current;
    else
        state->device_current &= !state->host_current && !buffer->region.backend->unified;
}

void ump_residency_read_by_host(struct ump_buffer *buffer)
{
    buffer->residency.device_current &= keeps_both(buffer);
}

void ump_residency_launched(struct ump_buffer *buffer, const struct ump_route *route)
{
    struct ump_residency *state = &buffer->residency;
    const bool writes = route->need.access & UMP_WRITE, grew = route->need.bytes > state->extent;

    state->extent = route->need.bytes;
    if (route->mode == UMP_MODE_MAPPED || route->mode == UMP_MODE_RING) {
        state->device_current &= !writes && !grew;
    } else if (route->mode == UMP_MODE_CHUNKED && route->chunks_out) {
        state->host_current = true;
        state->device_current = keeps_both(buffer);
    } else {
        state->device_current |= route->mode != UMP_MODE_PAGED;
        state->host_current &= keeps_both(buffer) && !writes;
    }
}

void ump_residency_dropped(struct ump_buffer *buffer)
{
    buffer->residency.device_current = false;
}

void ump_residency_scattered(struct ump_buffer *buffer)
{
    buffer->residency.host_current = buffer->residency.device_current = false;
}

void ump_residency_truncated(struct ump_buffer *buffer, size_t end)
{
    /* With no byte worth fetching the host is current, but managed pages stay where they are. */
    if (end)
        buffer->residency.extent = ump_min(buffer->residency.extent, end);
    else if (!buffer->region.backend->unified)
        ump_residency_reset(buffer);
}
