/* Gives a buffer to the host, which waits for it. */
#include "memory/internal.h"

#include <stdlib.h>
#include <string.h>

static const char fetching[] = "bring it to the host";

struct fetch {
    struct ump_buffer *buffer;
    unsigned access;
};

static int collect_log(void *set)
{
    return ump_hazards_collect_log(set);
}

ump_status ump_set_collect_log(struct ump_buffer_set *set)
{
    return set->log_pending ? ump_set_on_device(set, collect_log, set, fetching) : UMP_OK;
}

static int fetch_whole(void *context)
{
    const struct fetch *fetch = context;
    const int error = ump_transfer_to_host(fetch->buffer);

    return error ? error : ump_hazards_wait(fetch->buffer->set, fetch->access);
}

/* Without concurrent access, the host cannot touch managed memory that a bracket has. */
static ump_status refuse_if_exclusive(struct ump_buffer *buffer)
{
    return buffer->set->gpu_holders && ump_region_is_exclusive(&buffer->region)
               ? ump_set_refuse_if_held(buffer->set, UMP_WRITE)
               : UMP_OK;
}

ump_status ump_buffer_acquire_host(struct ump_buffer *buffer, unsigned access,
                                   struct ump_byte_range range)
{
    struct ump_buffer_set *set = buffer->set;
    ump_status status = ump_set_check(set);

    if (status || (status = ump_set_collect_log(set)))
        return status;
    if (!(access & UMP_READ))
        ump_residency_truncated(buffer, 0);
    if ((!ump_buffer_is_on(buffer, UMP_SIDE_HOST) || ump_hazards_pending(set, access)) &&
        !(status = refuse_if_exclusive(buffer)))
        status = ump_set_on_device(set, fetch_whole, &(struct fetch){ buffer, access }, fetching);
    if (!status && access & UMP_WRITE)
        ump_buffer_host_wrote(buffer, range);
    return status;
}

void ump_buffer_host_wrote(struct ump_buffer *buffer, struct ump_byte_range range)
{
    if (range.bytes)
        ump_residency_written(buffer, UMP_SIDE_HOST);
}

static int fetch_as_planned(void *context)
{
    const struct fetch *fetch = context;
    struct ump_buffer *buffer = fetch->buffer;
    struct ump_facts facts = { .event = UMP_EVENT_HOST,
                               .access = (enum ump_access)fetch->access,
                               .bytes = ump_residency_extent(buffer),
                               .room = ump_budget(buffer->set, false) };
    const struct ump_plan plan = ump_ask_policy(buffer->set, &facts);
    const bool pages_follow =
        buffer->region.backend->unified && !ump_region_is_exclusive(&buffer->region);

    ump_advise(buffer, plan.prefer, plan.read_mostly && !(fetch->access & UMP_WRITE));
    if (pages_follow && plan.move == UMP_MOVE_NOTHING)
        return ump_hazards_wait(buffer->set, fetch->access);
    return fetch_whole(context);
}

ump_status ump_buffer_lend_to_host(struct ump_buffer *buffer, unsigned access,
                                   struct ump_byte_range range)
{
    struct ump_buffer_set *set = buffer->set;
    ump_status status = refuse_if_exclusive(buffer);

    if (status || !set->last_use)
        return status;
    if ((status = ump_set_collect_log(set)) ||
        (status =
             ump_set_on_device(set, fetch_as_planned, &(struct fetch){ buffer, access }, fetching)))
        return status;
    ump_set_end_turn(set, access & UMP_WRITE);
    ump_residency_read_by_host(buffer);
    if (access & UMP_WRITE)
        ump_buffer_host_wrote(buffer, range);
    /* Managed pages that have left the GPU no longer count there. */
    if (buffer->region.backend->unified && ump_buffer_is_on(buffer, UMP_SIDE_HOST) &&
        !ump_buffer_is_on(buffer, UMP_SIDE_DEVICE))
        ump_budget_drop(buffer);
    return UMP_OK;
}

/* One of `in` and `out` is the caller's memory, and the other is NULL. */
struct exchange {
    struct ump_buffer *buffer;
    struct ump_byte_range range;
    const void *in;
    void *out;
    bool with_device;
};

static int copy_with_device(const struct exchange *x, void *staging)
{
    struct ump_buffer_set *set = x->buffer->set;
    struct ump_device *device = set->device;
    char *there = x->buffer->region.device_address + x->range.offset;
    int error = ump_hazards_join(set, x->in ? UMP_WRITE : UMP_READ);

    if (!error)
        error = device->cuda->copy(x->in ? there : staging, x->in ? staging : there, x->range.bytes,
                                   device->main.stream);
    if (error)
        return error;
    *(x->in ? &set->stats.bytes_to_device : &set->stats.bytes_to_host) += x->range.bytes;
    ump_hazards_note(set, UMP_READ);
    return ump_hazards_wait(set, UMP_WRITE);
}

static int exchange_on_device(void *context)
{
    const struct exchange *x = context;

    if (!x->with_device)
        return ump_hazards_wait(x->buffer->set, x->in ? UMP_WRITE : UMP_READ);

    /* The caller's memory may cross the edge of a page-locked piece, which CUDA refuses. */
    void *staging = malloc(x->range.bytes);

    if (!staging)
        return UMP_CUDA_NO_MEMORY;
    if (x->in)
        memcpy(staging, x->in, x->range.bytes);

    const int error = copy_with_device(x, staging);

    if (!error && x->out)
        memcpy(x->out, staging, x->range.bytes);
    free(staging);
    return error;
}

static ump_status exchange(struct exchange x)
{
    struct ump_buffer *buffer = x.buffer;
    struct ump_buffer_set *set = buffer->set;
    const bool unified = buffer->region.backend->unified;
    const bool has_left = unified || x.range.offset < ump_residency_extent(buffer);
    const bool with_host = ump_buffer_is_on(buffer, UMP_SIDE_HOST) || !has_left;
    char *here = buffer->region.host + x.range.offset;
    ump_status status = UMP_OK;

    x.with_device =
        !with_host || (x.in && !unified && has_left && ump_buffer_is_on(buffer, UMP_SIDE_DEVICE));
    if (x.with_device || ump_hazards_pending(set, x.in ? UMP_WRITE : UMP_READ))
        status = ump_set_on_device(set, exchange_on_device, &x, "copy a node");
    if (status || !with_host)
        return status;
    ump_set_open(set);
    memmove(x.in ? here : x.out, x.in ? x.in : here, x.range.bytes);
    ump_set_close(set);
    return UMP_OK;
}

ump_status ump_buffer_read(struct ump_buffer *buffer, struct ump_byte_range range, void *to)
{
    return exchange((struct exchange){ buffer, range, .out = to });
}

__attribute__((nonnull)) ump_status ump_buffer_write(struct ump_buffer *buffer,
                                                     struct ump_byte_range range, const void *from)
{
    return exchange((struct exchange){ buffer, range, .in = from });
}
