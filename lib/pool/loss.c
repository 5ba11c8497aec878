#include "pool/loss.h"

#include "os/process.h"
#include "pool/hazards.h"
#include <stdlib.h>
#include <string.h>

void ump_close_gates(struct ump_pool *pool)
{
    __atomic_store_n(&pool->head.open[0], 0, __ATOMIC_RELAXED);
    __atomic_store_n(&pool->head.open[1], 0, __ATOMIC_RELAXED);
    atomic_store_explicit(&pool->slots_open, 0, memory_order_relaxed);
    pool->nodes_open = 0;
}

void ump_loss_declare(struct ump_pool *pool, int error)
{
    if (!pool->lost_by)
        pool->lost_by = error;
    ump_close_gates(pool);
}

bool ump_loss_of_memory(struct ump_pool *pool)
{
    const int failure = pool->nodes.backend->unified ? ump_device_check(pool->device) : 0;

    return failure == UMP_CUDA_RESET || failure == UMP_CUDA_UNLOADING;
}

/* Judged when the pool is next used, so a failure need not lock every pool. */
static bool went_down_with_device(struct ump_pool *pool)
{
    return ump_loss_of_memory(pool) || !pool->nodes.host_current || !pool->bitmap.host_current ||
           ump_hazards_pending(pool, UMP_READ) || (pool->gpu_holders && pool->held_for_writing);
}

bool ump_loss_is_harmless(struct ump_pool *pool)
{
    struct ump_device *device = pool->device;
    struct ump_guard guard;

    if (pool->lost_by)
        return pool->lost_by == UMP_CUDA_FORKED || pool->lost_by == UMP_CUDA_UNLOADING;
    if (device && ump_process_is_ending() && !ump_device_enter(device, &guard))
        ump_device_leave(device, &guard);
    return device && device->failure == UMP_CUDA_UNLOADING && went_down_with_device(pool);
}

bool ump_has_nothing_to_free(struct ump_pool *pool)
{
    if (!pool || !(pool->device ? ump_process_is_ending() || pool->device->failure : pool->lost_by))
        return false;
    pthread_mutex_lock(&pool->lock);
    const bool gone = ump_loss_is_harmless(pool);
    pthread_mutex_unlock(&pool->lock);
    return gone;
}

static ump_status tell_of_fork(struct ump_pool *pool)
{
    ump_record_failure(UMP_ERR_LOST, pool->stats.lost,
                       "pool '%s': this forked child does not have its contents: at the fork it "
                       "was on the GPU or in use, or memory ran out",
                       pool->name);
    pool->stats.lost = true;
    return UMP_ERR_LOST;
}

/* ump_wait goes on reporting it after the pool is destroyed. */
static void keep_first_loss(struct ump_device *device)
{
    char *none = NULL, *message = strdup(ump_last_message());

    if (!atomic_compare_exchange_strong(&device->first_loss, &none, message))
        free(message);
}

ump_status ump_loss_check(struct ump_pool *pool)
{
    struct ump_device *device = pool->device;

    if (pool->lost_by == UMP_CUDA_FORKED && ump_process_is_child())
        return tell_of_fork(pool);
    if (device && ump_device_check(device) && went_down_with_device(pool))
        ump_loss_declare(pool, device->failure);
    if (!device || !pool->lost_by)
        return UMP_OK;
    ump_record_failure(UMP_ERR_LOST, pool->stats.lost,
                       "pool '%s': its contents are lost: %s (CUDA error %d, at or before '%s')",
                       pool->name, device->cuda->error_text(pool->lost_by), pool->lost_by,
                       ump_device_last_kernel(device));
    pool->stats.lost = true;
    if (device->failure && !device->first_loss)
        keep_first_loss(device);
    return UMP_ERR_LOST;
}

ump_status ump_loss_explain(struct ump_pool *pool, int error, const char *doing)
{
    ump_device_note(pool->device, error);
    if (ump_loss_check(pool))
        return UMP_ERR_LOST;
    return ump_pool_fail(pool, error == UMP_CUDA_NO_MEMORY ? UMP_ERR_NOMEM : UMP_ERR_DEVICE,
                         "cannot %s: %s (CUDA error %d)", doing,
                         pool->device->cuda->error_text(error), error);
}
