#include "cuda/device.h"

#include "base/util.h"
#include "cuda/timeline.h"
#include "os/process.h"
#include <stdlib.h>

struct ump_spare_log {
    _Alignas(64) struct ump_access_log_ log;
    struct ump_spare_log *next;
};

/* Locking a page takes CUDA a long time, so many logs share one allocation. */
struct ump_log_page {
    struct ump_log_page *next;
    struct ump_spare_log logs[63];
};

static int create_handles(struct ump_device *device)
{
    ump_stream *streams[] = { &device->main.stream, &device->foreign.stream, &device->in,
                              &device->out };
    const struct ump_cuda *cuda = device->cuda;
    size_t free_bytes;
    int error = cuda->memory(&free_bytes, &device->total_bytes);

    for (size_t i = 0; !error && i < UMP_COUNT(streams); i++)
        error = cuda->stream_create(streams[i]);
    for (size_t i = 0; !error && i < UMP_RING_SLOTS; i++)
        error = cuda->event_create(&device->slot_free[i], false);
    return error ? error : cuda->event_create(&device->relay, false);
}

static void destroy_handles(struct ump_device *device)
{
    const ump_stream streams[] = { device->main.stream, device->foreign.stream, device->in,
                                   device->out };
    const struct ump_cuda *cuda = device->cuda;

    for (size_t i = 0; i < UMP_COUNT(streams); i++)
        if (streams[i])
            cuda->stream_destroy(streams[i]);
    for (size_t i = 0; i < UMP_RING_SLOTS; i++)
        if (device->slot_free[i])
            cuda->event_destroy(device->slot_free[i]);
    if (device->relay)
        cuda->event_destroy(device->relay);
    for (struct ump_log_page *page = device->log_pages, *next; page; page = next) {
        next = page->next;
        cuda->release_pinned(page);
    }
    for (size_t i = 0; i < device->spare_count; i++)
        cuda->event_destroy(device->spare_events[i]);
}

int ump_device_start(struct ump_device *device)
{
    struct ump_guard guard;
    int error = device->cuda->enter(device->index, &guard);

    if (error)
        return error;
    error = create_handles(device);
    if (error) {
        destroy_handles(device);
    } else {
        pthread_mutex_init(&device->work, NULL);
        pthread_mutex_init(&device->lock, NULL);
        device->cuda->context(&device->context);
        ump_timeline_start(device);
    }
    ump_device_leave(device, &guard);
    return error;
}

void ump_device_stop(struct ump_device *device)
{
    struct ump_guard guard;
    bool entered = !ump_device_enter(device, &guard);

    if (entered) {
        ump_device_drain(device, &device->foreign);
        ump_device_drain(device, &device->main);
    }
    ump_timeline_stop(device);
    if (!device->failure)
        destroy_handles(device);
    if (entered)
        ump_device_leave(device, &guard);
    free(device->spare_events);
    free(device->first_loss);
    pthread_mutex_destroy(&device->work);
    pthread_mutex_destroy(&device->lock);
}

bool ump_device_is_retryable(struct ump_device *device, int error)
{
    return ump_device_note(device, error) && !device->failure && error != UMP_CUDA_NOT_PERMITTED;
}

void ump_device_give_up(struct ump_device *device, int error)
{
    if (ump_device_is_retryable(device, error))
        atomic_compare_exchange_strong(&device->failure, &(int){ 0 }, error);
}

int ump_device_check(struct ump_device *device)
{
    const int fate = device->failure ? 0 : device->cuda->context_fate(&device->context);

    /* cudart ends the context as it goes. */
    if (fate)
        ump_device_note(device, ump_process_is_ending() ? UMP_CUDA_UNLOADING : fate);
    return device->failure;
}

const char *ump_device_last_kernel(const struct ump_device *device)
{
    const char *name = device->last_kernel;

    return name ? ump_name_if_loaded(name) : "the first launch";
}

int ump_device_enter(struct ump_device *device, struct ump_guard *guard)
{
    int failure = ump_device_check(device);

    return failure ? failure : UMP_RETRY_ONCE(device, device->cuda->enter(device->index, guard));
}

void ump_device_leave(struct ump_device *device, const struct ump_guard *guard)
{
    device->cuda->leave(guard);
}

int ump_device_note(struct ump_device *device, int error)
{
    int none = 0;

    if (error && device->cuda->is_fatal(error))
        atomic_compare_exchange_strong(&device->failure, &none, error);
    return error;
}

int ump_device_await(struct ump_device *device, ump_stream stream)
{
    const int error = UMP_RETRY_ONCE(device, device->cuda->stream_sync(stream));

    ump_device_give_up(device, error);
    return error;
}

int ump_device_drain(struct ump_device *device, struct ump_queue *queue)
{
    uint64_t issued = queue->issued, finished = queue->finished;
    int error = ump_device_await(device, queue->stream);

    if (error)
        return error;
    while (finished < issued && !atomic_compare_exchange_weak(&queue->finished, &finished, issued))
        continue;
    ump_timeline_collect(device);
    return 0;
}

int ump_device_relay(struct ump_device *device, ump_stream earlier, ump_stream later)
{
    int error = device->cuda->event_record(device->relay, earlier);

    return error ? error : device->cuda->stream_wait(later, device->relay);
}

int ump_device_take_event(struct ump_device *device, ump_cuda_event *event)
{
    pthread_mutex_lock(&device->lock);
    *event = device->spare_count ? device->spare_events[--device->spare_count] : NULL;
    pthread_mutex_unlock(&device->lock);
    return *event ? 0 : device->cuda->event_create(event, false);
}

void ump_device_return_event(struct ump_device *device, ump_cuda_event event)
{
    pthread_mutex_lock(&device->lock);
    if (device->spare_count == device->spare_capacity) {
        size_t capacity = 2 * device->spare_capacity + 8;
        ump_cuda_event *grown = realloc(device->spare_events, capacity * sizeof(ump_cuda_event));

        if (grown) {
            device->spare_events = grown;
            device->spare_capacity = capacity;
        }
    }
    if (device->spare_count < device->spare_capacity)
        device->spare_events[device->spare_count++] = event;
    else if (!device->failure)
        device->cuda->event_destroy(event);
    pthread_mutex_unlock(&device->lock);
}

static int add_log_page(struct ump_device *device)
{
    struct ump_log_page *page;
    const int error = device->cuda->alloc_pinned((void **)&page, sizeof *page);

    if (error)
        return error;
    page->next = device->log_pages;
    device->log_pages = page;
    for (size_t i = 0; i < UMP_COUNT(page->logs); i++) {
        page->logs[i].next = device->spare_logs;
        device->spare_logs = &page->logs[i];
    }
    return 0;
}

int ump_device_take_log(struct ump_device *device, struct ump_access_log_ **log)
{
    pthread_mutex_lock(&device->lock);

    const int error = device->spare_logs ? 0 : add_log_page(device);

    if (!error) {
        *log = &device->spare_logs->log;
        **log = (struct ump_access_log_){ 0 };
        device->spare_logs = device->spare_logs->next;
    }
    pthread_mutex_unlock(&device->lock);
    return error;
}

void ump_device_return_log(struct ump_device *device, struct ump_access_log_ *log)
{
    struct ump_spare_log *spare = (struct ump_spare_log *)log;

    /* The page went with the context. */
    if (device->failure)
        return;
    pthread_mutex_lock(&device->lock);
    spare->next = device->spare_logs;
    device->spare_logs = spare;
    pthread_mutex_unlock(&device->lock);
}
