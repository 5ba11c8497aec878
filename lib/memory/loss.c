/* Whether a set may be used: who holds it, and what a CUDA error has done to it. */
#include "memory/internal.h"

#include "os/pages.h"
#include "os/process.h"
#include <stdlib.h>
#include <string.h>

void ump_set_declare_lost(struct ump_buffer_set *set, int error)
{
    struct ump_buffer *first = set->buffers ? set->buffer[0] : NULL;

    /* A pointer that the program has kept must not give old values. */
    if (first && first->guarded &&
        (error == UMP_CUDA_FORKED || (!set->lost_by && ump_guard_arm(first))))
        ump_pages_protect(first->region.host, first->region.bytes, 0);
    if (!set->lost_by)
        set->lost_by = error;
    if (set->hooks)
        set->hooks->revoke(set);
}

bool ump_set_memory_is_gone(struct ump_buffer_set *set)
{
    const bool managed = set->buffers && set->buffer[0]->region.backend->unified;
    const int failure = managed ? ump_device_check(set->device) : 0;

    return failure == UMP_CUDA_RESET || failure == UMP_CUDA_UNLOADING;
}

/* Judged when the set is next used, so that a failure need not lock every set. */
static bool went_down_with_device(struct ump_buffer_set *set)
{
    for (unsigned i = 0; i < set->buffers; i++)
        if (!ump_buffer_is_on(set->buffer[i], UMP_SIDE_HOST))
            return true;
    return ump_set_memory_is_gone(set) || ump_hazards_pending(set, UMP_READ) ||
           (set->gpu_holders && set->held_for_writing);
}

bool ump_set_loss_is_harmless(struct ump_buffer_set *set)
{
    struct ump_device *device = set->device;
    struct ump_guard guard;

    if (set->lost_by)
        return set->lost_by == UMP_CUDA_FORKED || set->lost_by == UMP_CUDA_UNLOADING;
    if (device && ump_process_is_ending() && !ump_device_enter(device, &guard))
        ump_device_leave(device, &guard);
    return device && device->failure == UMP_CUDA_UNLOADING && went_down_with_device(set);
}

/* ump_wait goes on reporting it after the pool is destroyed. */
static void keep_first_loss(struct ump_device *device)
{
    char *none = NULL, *message = strdup(ump_last_message());

    if (!atomic_compare_exchange_strong(&device->first_loss, &none, message))
        free(message);
}

ump_status ump_set_check(struct ump_buffer_set *set)
{
    struct ump_device *device = set->device;

    if (set->lost_by == UMP_CUDA_FORKED && ump_process_is_child()) {
        ump_record_failure(UMP_ERR_LOST, set->stats.lost,
                           "pool '%s': this forked child does not have its contents: at the fork "
                           "it was on the GPU or in use, or memory ran out",
                           set->stats.name);
        set->stats.lost = true;
        return UMP_ERR_LOST;
    }
    if (device && ump_device_check(device) && went_down_with_device(set))
        ump_set_declare_lost(set, device->failure);
    if (!device || !set->lost_by)
        return UMP_OK;
    ump_record_failure(UMP_ERR_LOST, set->stats.lost,
                       "pool '%s': its contents are lost: %s (CUDA error %d, at or before '%s')",
                       set->stats.name, device->cuda->error_text(set->lost_by), set->lost_by,
                       ump_device_last_kernel(device));
    set->stats.lost = true;
    if (device->failure && !device->first_loss)
        keep_first_loss(device);
    return UMP_ERR_LOST;
}

ump_status ump_set_refuse_if_held(struct ump_buffer_set *set, unsigned access)
{
    if ((!set->gpu_holders && !set->cpu_holders) ||
        (!(access & UMP_WRITE) && !set->held_for_writing))
        return UMP_OK;
    return ump_set_fail(set, UMP_ERR_BUSY, "it is in use by %s",
                        set->gpu_holders ? "a bracket; call ump_end first"
                                         : "a running launch, whose body may only use views");
}

ump_status ump_set_admit(struct ump_buffer_set *set, unsigned access)
{
    const ump_status status = ump_set_check(set);

    return status ? status : ump_set_refuse_if_held(set, access);
}

ump_status ump_set_explain(struct ump_buffer_set *set, int error, const char *doing)
{
    ump_device_note(set->device, error);
    if (ump_set_check(set))
        return UMP_ERR_LOST;
    if (error == UMP_CUDA_HELD)
        return ump_set_refuse_if_held(set, UMP_WRITE);
    return ump_set_fail(set, error == UMP_CUDA_NO_MEMORY ? UMP_ERR_NOMEM : UMP_ERR_DEVICE,
                        "cannot %s: %s (CUDA error %d)", doing,
                        set->device->cuda->error_text(error), error);
}

/* A set that has survived its device's failure is on the host, and needs nothing from it. */
ump_status ump_set_on_device(struct ump_buffer_set *set, int (*step)(void *), void *context,
                             const char *doing)
{
    struct ump_guard guard;
    int error = ump_device_enter(set->device, &guard);

    if (!error) {
        error = ump_device_note(set->device, step(context));
        ump_device_leave(set->device, &guard);
    }
    if (set->device->failure)
        return ump_set_check(set);
    return error ? ump_set_explain(set, error, doing) : UMP_OK;
}
