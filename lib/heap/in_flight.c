#include "heap/in_flight.h"

#include "os/process.h"
#include "os/threads.h"
#include <stdlib.h>

#define HELD_BYTES_ALLOWED (64 * UMP_MIB) /* then free waits for the GPU, as cudaFree does */
#define STREAMS 16                        /* of a device, that are told apart */
#define PER_THREAD_STREAM ((ump_stream)2) /* cudaStreamPerThread */
#define NO_STATE UINT8_MAX

/* Launches are numbered from 1, and 0 is none. */
struct device_work {
    struct {
        uintptr_t name;
        uint64_t latest;
    } streams[STREAMS];
    uint64_t latest_elsewhere; /* only a wait for the whole device ends it */
};

struct held {
    void **blocks;
    size_t count, slots, bytes;
    void (*recycle)(void *block);
};

ump_block_state ump_reusable_state = UMP_BLOCK_LIVE;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device_work work[UMP_MAX_DEVICES];
static uint64_t busy_devices;
static struct held held;

/* A wait says nothing of what another thread launched after it began. */
static _Atomic uint64_t launches;
static _Thread_local uint64_t launches_before_wait;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child's blocks are copies, which no kernel sees. */
static void in_child(void)
{
    busy_devices = 0;
    ump_reusable_state = UMP_BLOCK_LIVE;
    drop_lock();
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, in_child);
}

static uintptr_t name_of(ump_stream stream)
{
    return stream == PER_THREAD_STREAM ? ump_this_thread() : (uintptr_t)stream;
}

static uint64_t *record_of(struct device_work *device, ump_stream stream)
{
    const uintptr_t name = name_of(stream);

    for (size_t i = 0; i < STREAMS; i++)
        if (device->streams[i].name == name)
            return &device->streams[i].latest;
    for (size_t i = 0; i < STREAMS; i++)
        if (!device->streams[i].latest) {
            device->streams[i].name = name;
            return &device->streams[i].latest;
        }
    return &device->latest_elsewhere;
}

/* A NULL stream stands for work that may be on any stream of the device. */
void ump_heap_launched_(int device, struct CUstream_st *stream)
{
    if (device < 0 || device >= UMP_MAX_DEVICES || !ump_heap_device())
        return;
    take_lock();
    *(stream ? record_of(&work[device], stream) : &work[device].latest_elsewhere) = ++launches;
    busy_devices |= UINT64_C(1) << device;
    ump_reusable_state = NO_STATE;
    drop_lock();
}

void ump_heap_waiting_(void)
{
    launches_before_wait = launches;
}

static bool still_runs(uint64_t *latest, bool waited_for)
{
    if (waited_for && *latest <= launches_before_wait)
        *latest = 0;
    return *latest;
}

static void recycle_all(struct held ended)
{
    for (size_t i = 0; i < ended.count; i++)
        ended.recycle(ended.blocks[i]);
    free(ended.blocks);
}

static struct held take_held(void)
{
    const struct held taken = held;

    held = (struct held){ 0 };
    return taken;
}

void ump_in_flight_end(enum ump_waited_ what, int device, struct CUstream_st *stream)
{
    if (what == UMP_WAITED_SOME_ || device < 0 || device >= UMP_MAX_DEVICES)
        return;

    const bool whole = what == UMP_WAITED_DEVICE_;
    struct device_work *queued = &work[device];
    struct held ended = { 0 };

    take_lock();

    bool busy = still_runs(&queued->latest_elsewhere, whole);

    for (size_t i = 0; i < STREAMS; i++)
        busy |= still_runs(&queued->streams[i].latest,
                           whole || queued->streams[i].name == name_of(stream));
    if (!busy)
        busy_devices &= ~(UINT64_C(1) << device);
    if (!busy_devices) {
        ump_reusable_state = UMP_BLOCK_LIVE;
        ended = take_held();
    }
    drop_lock();
    recycle_all(ended);
}

bool ump_in_flight_can_wait(void)
{
    return ump_heap_may_call_cuda() && !ump_process_is_exiting() && !ump_heap_is_capturing();
}

static int wait_for(int index)
{
    struct ump_guard guard;
    int error;
    struct ump_device *device = ump_process_device(index, &error);

    if (!device)
        return error;
    ump_heap_waiting_();
    if (!(error = ump_device_enter(device, &guard))) {
        error = ump_device_note(device, device->cuda->device_sync());
        ump_device_leave(device, &guard);
    }
    /* After a fatal error nothing runs; after any other, work may still be queued. */
    if (!error || device->failure)
        ump_in_flight_end(UMP_WAITED_DEVICE_, index, NULL);
    return error;
}

int ump_in_flight_wait(uint64_t devices)
{
    int first_error = 0;

    for (; devices; devices &= devices - 1) {
        const int error = wait_for(__builtin_ctzll(devices));

        first_error = first_error ? first_error : error;
    }
    return first_error;
}

/* With no memory for the note, the block is never reused, which is safe. */
static void keep(void *block, size_t capacity)
{
    if (held.count == held.slots) {
        const size_t slots = ump_max(2 * held.slots, 64);
        void **blocks = reallocarray(held.blocks, slots, sizeof *blocks);

        if (!blocks)
            return;
        held.blocks = blocks;
        held.slots = slots;
    }
    held.blocks[held.count++] = block;
    held.bytes += capacity;
}

/* The blocks are taken before the wait, since other threads may keep the GPU busy for ever. */
static void wait_and_recycle(void)
{
    take_lock();

    const uint64_t devices = busy_devices;
    struct held taken = take_held();

    drop_lock();

    const int error = ump_in_flight_wait(devices);

    if (error && !ump_cuda_calls()->is_fatal(error)) {
        take_lock();
        held.recycle = taken.recycle;
        while (taken.count)
            keep(taken.blocks[--taken.count], 0); /* so that the next free does not try again */
        drop_lock();
    }
    recycle_all(taken);
}

bool ump_in_flight_hold(void *block, size_t capacity, void (*recycle)(void *block))
{
    if (ump_in_flight_reusable_state() == UMP_BLOCK_LIVE)
        return false;
    take_lock();

    const bool busy = busy_devices;

    if (busy) {
        held.recycle = recycle;
        keep(block, capacity);
    }

    const bool too_much = held.bytes > HELD_BYTES_ALLOWED;

    drop_lock();
    if (too_much && ump_in_flight_can_wait())
        wait_and_recycle();
    return busy;
}
