/* What cudaFree, cudaDeviceReset and the like mean once the program's memory is the heap's. */
#include "base/log.h"
#include "heap/in_flight.h"
#include <umpool/detail/hooks.h>
#include <umpool/heap.h>

static bool memory_is(const void *address, bool (*test)(const struct ump_direct_buffer *))
{
    bool result = false;

    if (!ump_heap_owns(address))
        return false;
    ump_segments_catch_up();
    ump_segments_visit(); /* keeps the segment, should another thread close it */

    const struct ump_segment *segment = ump_unit_at(address)->segment;

    if (segment)
        result = test(&segment->memory);
    ump_segments_end_visit();
    return result;
}

bool ump_heap_reaches_(const void *address)
{
    return memory_is(address, ump_direct_is_reachable);
}

bool ump_heap_is_managed_(const void *address)
{
    return memory_is(address, ump_direct_migrates);
}

/* The current device counts too, since a library's launches are not seen. */
static int wait_for_all(const struct ump_cuda *cuda)
{
    uint64_t devices = ump_heap_policy_devices();
    int current, error = cuda->current(&current);

    if (!error && current < UMP_MAX_DEVICES)
        devices |= UINT64_C(1) << current;

    const int wait_error = ump_in_flight_wait(devices);

    if (!error && !wait_error)
        ump_heap_waited_(UMP_WAITED_DEVICE_, current, NULL);
    return error ? error : wait_error;
}

int ump_heap_free_when_idle_(void *block)
{
    struct ump_device *home = ump_heap_device();
    const bool live = ump_usable_size(block) > 0;
    int error = live ? 0 : UMP_CUDA_INVALID;

    if (live && home) {
        const bool waits = ump_in_flight_can_wait();

        if (waits)
            error = wait_for_all(home->cuda);
        if (!waits || (error && !home->cuda->is_fatal(error)))
            ump_heap_launched_(home->index, NULL); /* work may be left on any stream */
    }
    (ump_free)(block); /* it reports a bad pointer */
    return error;
}

static int reset_home(struct ump_device *home, struct ump_segment *segments, int (*reset)(void))
{
    bool keep = false;

    for (const struct ump_segment *segment = segments; segment; segment = segment->next)
        keep = keep || ump_direct_is_from_cuda(&segment->memory);

    int error = ump_in_flight_wait(UINT64_C(1) << home->index);

    if (keep) {
        ump_log(UMP_LOG_INFO, "cudaDeviceReset only waits, since a reset would destroy the heap");
        return error;
    }
    for (struct ump_segment *segment = segments; segment; segment = segment->next)
        ump_direct_unmap(&segment->memory);
    error = reset();
    ump_segments_note_unmapped();
    if (!error)
        home->failure = 0;
    return error;
}

int ump_heap_reset_(int device, int (*reset)(void))
{
    struct ump_device *home = ump_heap_device();
    int error;

    if (!home || !ump_heap_may_call_cuda())
        return reset();
    ump_heap_policy_forget_streams();
    if (device == home->index) {
        error = reset_home(home, ump_segments_visit(), reset);
        ump_segments_end_visit();
        return error;
    }

    struct ump_device *other = ump_process_device(device, &error);

    error = reset();
    if (other && !error)
        other->failure = 0;
    return error;
}
