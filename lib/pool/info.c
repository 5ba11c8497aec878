/* The public calls that only report. */
#include "config.h"

#include "memory/registry.h"
#include "os/pages.h"
#include "os/threads.h"
#include "pool/loss.h"
#include "pool/room.h"

/* The first block is in small pages, and the rest in huge ones. */
static size_t resident_size(const struct ump_region *region, size_t bytes)
{
    size_t touched = ump_round_up(bytes, bytes > UMP_BLOCK ? UMP_BLOCK : ump_page_size());

    return region->backend->unified ? touched : ump_max(touched, region->exposed);
}

ump_status ump_pool_stats_(struct ump_pool *pool, struct ump_stats *stats, size_t size)
{
    if (!pool || !stats)
        return ump_null_argument_in("ump_pool_stats");
    pthread_mutex_lock(&pool->lock);

    size_t used = pool->recount ? ump_slots_used(&pool->slots) : pool->used;
    bool lost = ump_loss_check(pool) != UMP_OK;
    struct ump_stats now = pool->stats;

    now.on_host = pool->nodes.host_current && !lost;
    now.on_device = pool->nodes.device_current && !lost;
    now.used_bytes = used * pool->head.stride;
    now.host_bytes = resident_size(&pool->nodes, now.used_bytes) +
                     resident_size(&pool->bitmap, ump_ceil_div(used, 8));
    now.device_bytes = ump_room_taken(pool);
    pthread_mutex_unlock(&pool->lock);
    ump_copy_out(stats, size, &now, sizeof now);
    return UMP_OK;
}

static ump_status read_advice(struct ump_pool *pool, struct ump_advice *advice)
{
    struct ump_device *device = pool->device;
    struct ump_guard guard;

    if (!pool->nodes.backend->unified)
        return ump_pool_fail(pool, UMP_ERR_UNSUPPORTED, "the %s back end gives CUDA no advice",
                             pool->stats.backend);

    size_t bytes = (size_t)ump_slots_used(&pool->slots) * pool->head.stride;

    if (!bytes)
        return ump_pool_fail(pool, UMP_ERR_INVALID, "it is %s", "empty");

    int error = ump_device_enter(device, &guard);

    if (!error) {
        error = device->cuda->read_advice(pool->nodes.host, bytes, device->index, advice);
        ump_device_leave(device, &guard);
    }
    return error ? ump_loss_explain(pool, error, "read its advice back") : UMP_OK;
}

ump_status ump_pool_advice_(struct ump_pool *pool, struct ump_advice *advice, size_t size)
{
    struct ump_advice now;

    if (!pool || !advice)
        return ump_null_argument_in("ump_pool_advice");
    pthread_mutex_lock(&pool->lock);
    ump_status status = read_advice(pool, &now);
    pthread_mutex_unlock(&pool->lock);
    if (!status)
        ump_copy_out(advice, size, &now, sizeof now);
    return status;
}

ump_status ump_get_system_(struct ump_system_info *info, size_t size)
{
    struct ump_runtime *runtime;
    ump_status status = info ? ump_runtime_get(&runtime) : ump_null_argument_in("ump_get_system");

    if (status)
        return status;

    struct ump_platform *platform = &runtime->platform;
    const struct ump_backend_request wish = { .pool = "default",
                                              .device = UMP_CURRENT_DEVICE,
                                              .bytes = platform->options.reserve,
                                              .may_shrink = true };
    struct ump_backend_selection choice;
    ump_policy_function decide;
    const char *policy;

    status = ump_registry_choose(platform->options.policy, wish.pool, NULL, &decide, &policy);
    if (!status)
        status = ump_backend_choose(platform, &wish, &choice);
    if (status)
        return status;

    struct ump_system_info now = { .built_with_cuda = UMP_HAVE_CUDA,
                                   .built_with_managed = UMP_HAVE_MANAGED,
                                   .devices = ump_platform_count(platform),
                                   .backend = choice.backend->name,
                                   .backend_reason = choice.reason,
                                   .cpu_threads = ump_cpu_threads() };

    now.no_device_reason = platform->no_gpu_reason;
    if (platform->cuda && !ump_forked_after_cuda())
        platform->cuda->versions(&now.runtime_version, &now.driver_version);
    ump_copy_out(info, size, &now, sizeof now);
    return UMP_OK;
}

static int describe(struct ump_platform *platform, int index, struct ump_device_info *info)
{
    const struct ump_gpu *card;
    struct ump_guard guard;
    size_t free_bytes = 0, total_bytes = 0;
    int error = ump_platform_describe(platform, index, &card);

    if (error || (error = platform->cuda->enter(index, &guard)))
        return error;
    error = platform->cuda->memory(&free_bytes, &total_bytes);
    platform->cuda->leave(&guard);

    const struct ump_gpu_traits *traits = &card->traits;

    *info = (struct ump_device_info){ .name = card->name,
                                      .pci_bus_id = traits->pci_bus_id,
                                      .major = traits->major,
                                      .minor = traits->minor,
                                      .multiprocessors = traits->multiprocessors,
                                      .numa_node = ump_platform_nearest(platform, traits),
                                      .total_bytes = total_bytes,
                                      .free_bytes = free_bytes,
                                      .managed = traits->managed,
                                      .concurrent_managed = traits->concurrent_managed,
                                      .pageable_access = traits->pageable_access,
                                      .host_register = traits->host_register,
                                      .same_host_pointer = traits->same_host_pointer,
                                      .integrated = traits->integrated };
    return error;
}

ump_status ump_get_device_(int device, struct ump_device_info *info, size_t size)
{
    struct ump_runtime *runtime;
    struct ump_device_info now;
    ump_status status = info ? ump_runtime_get(&runtime) : ump_null_argument_in("ump_get_device");

    if (status)
        return status;

    int count = ump_platform_count(&runtime->platform);

    if (device < 0 || device >= count)
        return ump_fail(UMP_ERR_INVALID, "there is no GPU %d: this machine has %d", device, count);

    int error = describe(&runtime->platform, device, &now);

    if (error)
        return ump_fail(UMP_ERR_DEVICE, "cannot ask about GPU %d: %s", device,
                        runtime->platform.cuda->error_text(error));
    ump_copy_out(info, size, &now, sizeof now);
    return UMP_OK;
}

bool ump_get_option_(size_t index, struct ump_option_info *info, size_t size)
{
    struct ump_option_info now;

    if (!info || !ump_options_describe(index, &now))
        return false;
    ump_copy_out(info, size, &now, sizeof now);
    return true;
}
