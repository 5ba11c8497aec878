/* What cudaFree, cudaDeviceReset and the like mean once the program's memory is the heap's. */
#include "base/log.h"
#include "heap/in_flight.h"
#include "heap/lifetime.h"
#include "heap/steering.h"
#include "heap/tracts.h"
#include <umpool/detail/hooks.h>
#include <umpool/heap.h>

static enum ump_tract_kind kind_at(const void *address)
{
    enum ump_tract_kind kind = UMP_TRACT_PLAIN;

    if (!ump_heap_owns(address))
        return kind;
    ump_tracts_catch_up();
    for (const struct ump_tract *tract = ump_tracts_visit(); tract; tract = tract->next)
        if ((uintptr_t)address - (uintptr_t)tract->region.start < tract->length)
            kind = tract->kind;
    ump_tracts_end_visit();
    return kind;
}

bool ump_heap_reaches_(const void *address)
{
    return kind_at(address) >= UMP_TRACT_LOCKED;
}

bool ump_heap_is_managed_(const void *address)
{
    return kind_at(address) == UMP_TRACT_MANAGED;
}

/* The current device counts too, since a library's launches are not seen. */
static int wait_for_all(const struct ump_cuda *cuda)
{
    uint64_t devices = ump_steering_devices();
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
    const struct ump_site *site = ump_site_peek();
    const bool live = ump_usable_size(block) > 0;
    int error = live ? 0 : UMP_CUDA_INVALID;

    if (live && site && site->device) {
        const bool waits = ump_in_flight_can_wait();

        if (waits)
            error = wait_for_all(site->device->cuda);
        if (!waits || (error && !site->device->cuda->is_fatal(error)))
            ump_in_flight_add_unseen(site->device->index);
    }
    (ump_free)(block); /* which names a mistake */
    return error;
}

static int reset_home(const struct ump_site *site, struct ump_tract *tracts, int (*reset)(void))
{
    bool keep = false;

    for (const struct ump_tract *tract = tracts; tract; tract = tract->next)
        keep = keep || ump_tract_is_cudas(tract);

    int error = ump_in_flight_wait(UINT64_C(1) << site->device->index);

    if (keep) {
        ump_log(UMP_LOG_INFO, "cudaDeviceReset only waits, since a reset would destroy the heap");
        return error;
    }
    for (struct ump_tract *tract = tracts; tract; tract = tract->next)
        ump_tract_unlock(tract, site);
    error = reset();
    ump_tracts_note_waiting();
    if (!error)
        site->device->failure = 0;
    return error;
}

int ump_heap_reset_(int device, int (*reset)(void))
{
    const struct ump_site *site = ump_site_peek();
    int error;

    if (!site || !site->device || !ump_lifetime_allows_cuda())
        return reset();
    ump_steering_forget();
    if (device == site->device->index) {
        error = reset_home(site, ump_tracts_visit(), reset);
        ump_tracts_end_visit();
        return error;
    }

    struct ump_device *card = ump_site_card(device, &error);

    error = reset();
    if (card && !error)
        card->failure = 0;
    return error;
}
