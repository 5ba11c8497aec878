#include "heap/tract.h"

#include "base/log.h"
#include "os/pages.h"
#include <sched.h>
#include <sys/mman.h>

/* Smaller ranges would not be aligned. The addresses beyond `length` are never touched. */
static size_t span_of(const struct ump_tract *tract)
{
    return ump_max(tract->length, UMP_HEAP_REGION_ALIGN);
}

static void warn_unreachable(const struct ump_tract *tract, const char *why)
{
    static atomic_bool told;

    ump_log(atomic_exchange(&told, true) ? UMP_LOG_INFO : UMP_LOG_WARN,
            "%s of the heap could not be mapped for the GPU: %s", ump_size_text(tract->length).text,
            why);
}

static bool can_register(const struct ump_device *device)
{
    return device->traits.host_register && device->traits.same_host_pointer;
}

static bool take_managed(struct ump_tract *tract, const struct ump_site *site)
{
    if (!site->oversubscribe && !ump_gpu_can_back(site->device, tract->length)) {
        ump_log(UMP_LOG_INFO, "the heap takes mapped memory, since managed reservations would "
                              "exceed the GPU's free memory (UMPOOL_OVERSUBSCRIBE=1 allows that)");
        return false;
    }
    tract->managed = (struct ump_region){ .backend = &ump_backend_managed,
                                          .device = site->device,
                                          .bytes = tract->length };
    if (ump_device_note(site->device, ump_backend_managed.create(&tract->managed)))
        return false;
    tract->region.start = tract->managed.host;
    tract->kind = UMP_TRACT_MANAGED;
    return true;
}

static void take_pinned(struct ump_tract *tract, struct ump_device *device)
{
    size_t bytes = tract->length + UMP_HEAP_REGION_ALIGN;

    if (ump_device_note(device, device->cuda->alloc_pinned(&tract->allocation, bytes)))
        return;
    tract->region.start = (char *)ump_round_up((uintptr_t)tract->allocation, UMP_HEAP_REGION_ALIGN);
    tract->kind = UMP_TRACT_PINNED;
}

static void take_from_cuda(struct ump_tract *tract, const struct ump_site *site)
{
    bool managed = site->backend == &ump_backend_managed;
    struct ump_guard guard;

    if ((!managed && can_register(site->device)) || ump_device_enter(site->device, &guard))
        return;
    if (!(managed && take_managed(tract, site)) && !can_register(site->device))
        take_pinned(tract, site->device);
    ump_device_leave(site->device, &guard);
}

bool ump_tract_create(struct ump_tract *tract, const struct ump_site *site, size_t bytes, bool huge)
{
    bool for_gpu = site && site->device, plain = site && !site->device;

    tract->length = tract->region.bytes = ump_round_up(bytes, ump_page_size());
    if (for_gpu)
        take_from_cuda(tract, site);
    if (tract->region.start)
        return true;

    /* Locking commits every page anyway, and is many times faster on huge ones. */
    tract->region.start = ump_pages_reserve(span_of(tract), huge || for_gpu ? 0 : span_of(tract));
    if (!tract->region.start)
        return false;
    tract->region.zeroed = true;
    tract->region.can_purge = plain;
    tract->kind = plain ? UMP_TRACT_PLAIN : UMP_TRACT_WAITING;
    if (for_gpu)
        ump_tract_lock(tract, site);
    return true;
}

static int set_locked(struct ump_tract *tract, struct ump_device *device, bool locked)
{
    struct ump_guard guard;
    int error = ump_device_enter(device, &guard);

    if (error)
        return error;
    error = locked ? device->cuda->pin(tract->region.start, tract->length)
                   : device->cuda->unpin(tract->region.start);
    ump_device_leave(device, &guard);
    return ump_device_note(device, error);
}

void ump_tract_lock(struct ump_tract *tract, const struct ump_site *site)
{
    enum ump_tract_kind seen = UMP_TRACT_WAITING;
    struct ump_device *device = site->device;

    if (!atomic_compare_exchange_strong(&tract->kind, &seen, UMP_TRACT_LOCKING))
        return;
    if (!device || !can_register(device)) {
        tract->kind = UMP_TRACT_PLAIN;
        if (device)
            warn_unreachable(tract, "CUDA gave no memory, and this GPU cannot map the host's own");
        return;
    }

    int error = set_locked(tract, device, true);

    /* After a fork, copy-on-write could leave the GPU with the child's page and not ours. */
    if (!error)
        madvise(tract->region.start, tract->length, MADV_DONTFORK);
    tract->kind = error ? UMP_TRACT_WAITING : UMP_TRACT_LOCKED;
    if (error && error != UMP_CUDA_NOT_PERMITTED && !device->failure)
        warn_unreachable(tract, device->cuda->error_text(error));
}

void ump_tract_unlock(struct ump_tract *tract, const struct ump_site *site)
{
    while (tract->kind == UMP_TRACT_LOCKING)
        sched_yield();
    if (tract->kind != UMP_TRACT_LOCKED)
        return;
    set_locked(tract, site->device, false);
    madvise(tract->region.start, tract->length, MADV_DOFORK);
    tract->kind = UMP_TRACT_WAITING;
}

static int give_to_cuda(struct ump_tract *tract, struct ump_device *device)
{
    struct ump_guard guard;
    int error = ump_device_enter(device, &guard);

    if (error)
        return error;
    tract->managed.device = device;
    if (tract->kind == UMP_TRACT_MANAGED)
        ump_backend_managed.destroy(&tract->managed);
    else
        error = device->cuda->release_pinned(tract->allocation);
    ump_device_leave(device, &guard);
    return error;
}

/* After a refused release. The two errors mean that CUDA does not know the memory any more. */
static bool is_still_held(const struct ump_device *device, int error)
{
    return error && !device->failure && error != UMP_CUDA_INVALID &&
           error != UMP_CUDA_NOT_REGISTERED;
}

bool ump_tract_destroy(struct ump_tract *tract, const struct ump_site *site)
{
    if (ump_tract_is_cudas(tract))
        return !is_still_held(site->device, give_to_cuda(tract, site->device));
    if (tract->kind == UMP_TRACT_LOCKED &&
        is_still_held(site->device, set_locked(tract, site->device, false)))
        return false;
    ump_pages_release(tract->region.start, span_of(tract));
    return true;
}
