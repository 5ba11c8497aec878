/* Waiting for all launches, and the errors that they leave. */
#include "pool/acquire.h"
#include "pool/loss.h"
#include <umpool/launch.h>

static ump_status take_launch_error(struct ump_runtime *runtime)
{
    pthread_mutex_lock(&runtime->lock);

    ump_status status = runtime->launch_error;

    if (status)
        ump_record_failure(status, true, "%s", runtime->launch_message);
    runtime->launch_error = UMP_OK;
    pthread_mutex_unlock(&runtime->lock);
    return status;
}

static int drain(struct ump_device *device)
{
    struct ump_queue *queues[] = { &device->foreign, &device->main };
    struct ump_guard guard;
    int error = ump_device_enter(device, &guard);

    if (error)
        return error;
    for (size_t i = 0; i < UMP_COUNT(queues) && !error; i++)
        if (!ump_queue_done(queues[i], queues[i]->issued))
            error = ump_device_drain(device, queues[i]);
    ump_device_leave(device, &guard);
    return error;
}

/* A pool that another thread has locked finds out for itself. */
static ump_status explain(struct ump_runtime *runtime, struct ump_device *device, int error)
{
    pthread_mutex_lock(&runtime->lock);
    for (struct ump_pool *pool = runtime->last_pool; pool; pool = pool->previous) {
        if (pool->device == device && !pthread_mutex_trylock(&pool->lock)) {
            ump_loss_check(pool);
            pthread_mutex_unlock(&pool->lock);
        }
    }
    pthread_mutex_unlock(&runtime->lock);

    const char *cause = device->cuda->error_text(error);

    if (device->first_loss)
        return ump_fail_again(UMP_ERR_LOST, "%s", device->first_loss);
    if (error == UMP_CUDA_RESET || error == UMP_CUDA_UNLOADING)
        return UMP_OK; /* the program ended the context, and that cost no pool */
    ump_record_failure(UMP_ERR_DEVICE, device->failure && atomic_exchange(&device->told, true),
                       "GPU %d failed: %s (CUDA error %d, at or before '%s')", device->index, cause,
                       error, ump_device_last_kernel(device));
    return UMP_ERR_DEVICE;
}

/* The next pool whose kernels allocated or freed, locked. One in another thread's hands is left. */
static struct ump_pool *lock_pool_to_report(struct ump_runtime *runtime, uint64_t *report)
{
    pthread_mutex_lock(&runtime->lock);

    struct ump_pool *pool = runtime->first_to_report;

    if (!*report)
        *report = ++runtime->reports;
    for (; pool; pool = pool->next_to_report) {
        if (pool->last_report >= *report || pthread_mutex_trylock(&pool->lock))
            continue;
        pool->last_report = *report;
        if (!pool->held_for_writing && !pool->lost_by)
            break;
        pthread_mutex_unlock(&pool->lock);
    }
    pthread_mutex_unlock(&runtime->lock);
    return pool;
}

static void report_mishaps(struct ump_runtime *runtime)
{
    uint64_t report = 0; /* numbered, so that a pool that fails is tried only once */

    for (struct ump_pool *pool;
         runtime->first_to_report && (pool = lock_pool_to_report(runtime, &report));) {
        ump_remember_for_wait(ump_acquire_mishaps(pool));
        pthread_mutex_unlock(&pool->lock);
    }
}

ump_status ump_wait(void)
{
    struct ump_runtime *runtime = ump_runtime_peek();
    ump_status status = UMP_OK;

    if (!runtime)
        return UMP_OK;

    struct ump_platform *platform = &runtime->platform;
    double opened = ump_span_begin(platform, "ump_wait");

    for (int i = 0; i < platform->gpu_count; i++) {
        struct ump_device *device = platform->gpus[i].device;
        int error = device ? drain(device) : 0;

        if (error && !status)
            status = explain(runtime, device, error);
    }
    if (!status)
        report_mishaps(runtime);
    ump_span_end(platform, opened, (struct ump_span){ .name = "ump_wait", .category = "wait" });
    if (status != UMP_ERR_LOST) {
        ump_status earlier = take_launch_error(runtime);

        return earlier ? earlier : status;
    }
    return status;
}
