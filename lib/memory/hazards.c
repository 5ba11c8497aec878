/*
 * Orders each use of a set after its queued work. Work on the main stream is tracked by ticket, and
 * a bracket's, which is on the user's stream, by an event.
 */
#include "memory/internal.h"

static bool blocks(const struct ump_buffer_set *set, const struct ump_bracket_end *end,
                   unsigned access)
{
    return (end->wrote || access & UMP_WRITE) &&
           !ump_queue_done(&set->device->foreign, end->ticket);
}

static bool main_blocks(const struct ump_buffer_set *set, unsigned access)
{
    return !ump_queue_done(&set->device->main,
                           access & UMP_WRITE ? set->hazards.used : set->hazards.written);
}

static void remove_bracket(struct ump_buffer_set *set, unsigned index)
{
    struct ump_hazards *hazards = &set->hazards;

    ump_device_return_event(set->device, hazards->bracket[index].event);
    hazards->bracket[index] = hazards->bracket[--hazards->brackets];
}

bool ump_hazards_pending(const struct ump_buffer_set *set, unsigned access)
{
    if (!set->device)
        return false;
    for (unsigned i = 0; i < set->hazards.brackets; i++)
        if (blocks(set, &set->hazards.bracket[i], access))
            return true;
    return main_blocks(set, access);
}

static int wait_for_all(struct ump_buffer_set *set, unsigned access)
{
    struct ump_device *device = set->device;

    for (unsigned i = set->hazards.brackets; i-- > 0;) {
        if (!blocks(set, &set->hazards.bracket[i], access))
            continue;

        int error = UMP_RETRY_ONCE(device, device->cuda->event_sync(set->hazards.bracket[i].event));

        ump_device_give_up(device, error);
        if (error)
            return error;
        remove_bracket(set, i);
    }
    return main_blocks(set, access) ? ump_device_drain(device, &device->main) : 0;
}

int ump_hazards_wait(struct ump_buffer_set *set, unsigned access)
{
    struct ump_platform *platform = &set->runtime->platform;

    if (!ump_hazards_pending(set, access))
        return 0;

    double opened = ump_span_begin(platform, "umpool wait"), start = ump_seconds();
    int error = wait_for_all(set, access);

    set->stats.seconds_waited += ump_seconds() - start;
    ump_span_end(platform, opened,
                 (struct ump_span){ .name = "wait", .category = "wait", .pool = set->stats.name });
    return error;
}

void ump_hazards_note(struct ump_buffer_set *set, unsigned access)
{
    set->hazards.used = ump_queue_ticket(&set->device->main);
    if (access & UMP_WRITE)
        set->hazards.written = set->hazards.used;
}

int ump_hazards_join(struct ump_buffer_set *set, unsigned access)
{
    struct ump_device *device = set->device;

    for (unsigned i = set->hazards.brackets; i-- > 0;) {
        const struct ump_bracket_end *end = &set->hazards.bracket[i];

        if (!blocks(set, end, access))
            continue;

        int error = device->cuda->stream_wait(device->main.stream, end->event);

        if (error)
            return error;
        ump_hazards_note(set, end->wrote ? UMP_WRITE : UMP_READ);
        remove_bracket(set, i);
    }
    return 0;
}

int ump_hazards_lend(struct ump_buffer_set *set, unsigned access, ump_stream stream)
{
    struct ump_device *device = set->device;
    int error = 0;

    for (unsigned i = 0; i < set->hazards.brackets && !error; i++)
        if (blocks(set, &set->hazards.bracket[i], access))
            error = device->cuda->stream_wait(stream, set->hazards.bracket[i].event);
    /* Even a reader waits for all on the main stream, where an upload counts as a read. */
    if (!error && main_blocks(set, UMP_WRITE)) {
        pthread_mutex_lock(&device->work);
        error = ump_device_relay(device, device->main.stream, stream);
        pthread_mutex_unlock(&device->work);
    }
    return error;
}

/* Leaves room for one more. A writer began after all the others, so its event stands for them. */
static int prune_brackets(struct ump_buffer_set *set, unsigned access)
{
    for (unsigned i = set->hazards.brackets; i-- > 0;)
        if (access & UMP_WRITE || !blocks(set, &set->hazards.bracket[i], UMP_WRITE))
            remove_bracket(set, i);
    return set->hazards.brackets == UMP_BRACKET_EVENTS ? ump_hazards_join(set, UMP_WRITE) : 0;
}

int ump_hazards_note_stream(struct ump_buffer_set *set, unsigned access, ump_stream stream)
{
    struct ump_device *device = set->device;
    ump_cuda_event event;
    int error = ump_device_take_event(device, &event);

    if (error)
        return error;
    error = device->cuda->event_record(event, stream);
    if (!error)
        error = device->cuda->stream_wait(device->foreign.stream, event);
    if (!error)
        error = prune_brackets(set, access);
    if (error) {
        ump_device_return_event(device, event);
        return error;
    }
    set->hazards.bracket[set->hazards.brackets++] =
        (struct ump_bracket_end){ event, ump_queue_ticket(&device->foreign), access & UMP_WRITE };
    return 0;
}

void ump_hazards_release(struct ump_buffer_set *set)
{
    while (set->hazards.brackets)
        remove_bracket(set, 0);
    if (set->gpu_log)
        ump_device_return_log(set->device, set->gpu_log);
    set->gpu_log = NULL;
}

int ump_set_gpu_log(struct ump_buffer_set *set, struct ump_access_log_ **log)
{
    const int error = set->gpu_log ? 0 : ump_device_take_log(set->device, &set->gpu_log);

    *log = set->gpu_log;
    return error;
}

int ump_hazards_collect_log(struct ump_buffer_set *set)
{
    struct ump_access_log_ *log = set->gpu_log, *logged = &set->logged;
    const int error = set->log_pending ? ump_hazards_wait(set, UMP_WRITE) : 0;

    /* The kernels of a bracket that is still open may yet write to the log. */
    if (error || !set->log_pending || set->gpu_holders)
        return error;
    if (log->opened && set->has_readers) {
        ump_residency_written(set->buffer[0], set->readers_side, ump_whole(set->buffer[0]));
        ump_residency_protect(set->buffer[0]);
        logged->opened = true;
    }
    logged->nil_opened |= log->nil_opened;
    logged->links_changed |= log->links_changed;
    logged->error = logged->error ? logged->error : log->error;
    *log = (struct ump_access_log_){ 0 };
    set->log_pending = set->has_readers = false;
    return 0;
}
