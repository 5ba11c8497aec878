/* Creating, resetting and destroying pools. */
#include "pool/pool.h"

#include "memory/registry.h"
#include "os/pages.h"
#include "pool/accesses.h"
#include "pool/acquire.h"
#include "pool/check.h"
#include "pool/declared.h"
#include "pool/hazards.h"
#include "pool/layout.h"
#include "pool/loss.h"
#include "pool/pace.h"
#include "pool/room.h"
#include "pool/scratch.h"
#include "pool/supply.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <umpool/detail/job.h>

/* A default reservation is halved when refused, down to this. */
#define LEAST_RESERVE UMP_MIB

/* Of the addresses left under ulimit -v or -d, as threads, orders and other pools need some too. */
#define RESERVE_SHARE 4

size_t ump_pool_reach(size_t stride, size_t slots)
{
    return (stride <= UMP_STAGED_NODE_MAX_ ? ump_round_up(slots, 32) : slots) * stride;
}

int ump_pool_add_region(struct ump_pool *pool, struct ump_region *region,
                        const struct ump_backend *backend, size_t bytes)
{
    struct ump_platform *platform = &pool->runtime->platform;
    struct ump_guard guard;

    *region = (struct ump_region){ .backend = backend,
                                   .device = pool->device,
                                   .stats = &pool->stats,
                                   .bytes = bytes,
                                   .small_pages = region == &pool->bitmap,
                                   .host_current = true };
    int error = backend->unified ? ump_device_enter(pool->device, &guard) : 0;

    if (error)
        return error;
    error = backend->create(region);
    /* The driver places managed pages itself; prefetches name the node instead. */
    if (backend->unified)
        ump_device_leave(pool->device, &guard);
    else if (!error)
        ump_numa_bind(&platform->numa, region->host, region->bytes,
                      pool->device ? pool->device->numa_node : platform->options.numa);
    return error;
}

static void release_memory(struct ump_pool *pool)
{
    struct ump_region *regions[] = { &pool->nodes, &pool->bitmap, &pool->supply };
    struct ump_guard guard;
    const int error = pool->device ? ump_device_enter(pool->device, &guard) : 0;
    const bool entered = pool->device && !error;

    if (error && ump_hazards_pending(pool, UMP_WRITE))
        ump_device_give_up(pool->device, error);
    ump_hazards_release(pool);
    ump_pace_release(pool);
    ump_accesses_release(pool);
    ump_scratch_trim(pool, 0);
    if (entered)
        ump_room_trim_scratch(pool, 0);
    for (size_t i = 0; i < UMP_COUNT(regions); i++) {
        if (!regions[i]->host)
            continue;
        ump_room_drop(regions[i]);
        regions[i]->backend->destroy(regions[i]);
        regions[i]->host = NULL;
    }
    if (entered)
        ump_device_leave(pool->device, &guard);
    ump_slots_release(&pool->slots);
}

/* The bitmap is never managed: the host and kernels would fight over its pages. */
static bool reserve(struct ump_pool *pool, const struct ump_backend *backend, uint32_t max_nodes)
{
    size_t stride = pool->head.stride;

    if (!ump_pool_add_region(pool, &pool->nodes, backend,
                             ump_pool_reach(stride, max_nodes + (size_t)1)) &&
        !ump_pool_add_region(pool, &pool->bitmap, pool->device ? &ump_backend_mirror : backend,
                             ump_slots_bitmap_bytes(max_nodes)) &&
        ump_slots_init(&pool->slots, (uint32_t *)pool->bitmap.host, max_nodes, stride))
        return true;
    release_memory(pool);
    return false;
}

static bool reserve_most(struct ump_pool *pool, const struct ump_backend_selection *choice,
                         uint64_t max_nodes)
{
    if (max_nodes)
        return reserve(pool, choice->backend, (uint32_t)max_nodes);

    const size_t share = ump_max(ump_pages_left() / RESERVE_SHARE, LEAST_RESERVE);

    for (size_t bytes = ump_min(choice->bytes, share);; bytes /= 2) {
        size_t slots = ump_clamp(bytes / pool->head.stride, 2, UMP_MAX_NODES + (size_t)1);

        if (reserve(pool, choice->backend, (uint32_t)(slots - 1)))
            return true;
        if (bytes <= LEAST_RESERVE)
            return false;
    }
}

static ump_status get_memory(struct ump_pool *pool, const struct ump_pool_config *config)
{
    struct ump_platform *platform = &pool->runtime->platform;
    const struct ump_backend_request wish = {
        .pool = pool->name,
        .backend = config->backend,
        .device = config->device,
        .bytes = config->max_nodes ? ump_pool_reach(config->node_size, config->max_nodes + 1)
                                   : platform->options.reserve,
        .may_shrink = !config->max_nodes,
    };
    struct ump_backend_selection choice;
    ump_status status = ump_backend_choose(platform, &wish, &choice);

    if (status)
        return status;
    pool->device = choice.device;

    bool reserved = reserve_most(pool, &choice, config->max_nodes);

    if (!reserved && choice.backend->unified) {
        choice.backend = &ump_backend_mirror;
        choice.reason = "CUDA refused the managed allocation";
        reserved = reserve_most(pool, &choice, config->max_nodes);
    }
    if (!reserved)
        return ump_pool_fail(pool, UMP_ERR_NOMEM,
                             "cannot reserve %s of addresses; lower %s, or raise ulimit -v or -d",
                             ump_size_text(wish.bytes).text,
                             config->max_nodes ? "max_nodes" : "UMPOOL_RESERVE");
    /* A write through UMP_NIL shows against zeros, which managed memory is not promised to hold. */
    if (choice.backend->unified)
        memset(pool->nodes.host, 0, pool->head.stride);
    pool->head.base = pool->nodes.host;
    pool->head.live = pool->slots.live;
    pool->stats.backend = choice.backend->name;
    pool->stats.backend_reason = choice.reason;
    pool->stats.device = pool->device ? pool->device->index : -1;
    pool->stats.max_nodes = pool->slots.max_nodes;
    return UMP_OK;
}

static struct ump_pool *new_pool(struct ump_runtime *runtime, const struct ump_pool_config *config)
{
    size_t name_size = strlen(config->name) + 1;
    struct ump_pool *pool = malloc(sizeof *pool + name_size);

    if (!pool)
        return NULL;
    *pool = (struct ump_pool){
        .head = { .stride = (uint32_t)config->node_size,
                  .link = (uint32_t)config->link,
                  .back_link = (uint32_t)config->back_link,
                  .careful = runtime->platform.sanitized || runtime->platform.options.check },
        .runtime = runtime,
        .serial = runtime->pools_made,
        .sized_by_user = config->max_nodes != 0,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .stats = { .name = pool->name, .chosen = "", .why = "" },
    };
    memcpy(pool->name, config->name, name_size);
    ump_accesses_init(pool);
    return pool;
}

static ump_status create(struct ump_runtime *runtime, const struct ump_pool_config *given,
                         struct ump_pool **created)
{
    struct ump_pool_config config;
    char default_name[32];

    snprintf(default_name, sizeof default_name, "pool-%" PRIu64, ++runtime->pools_made);

    ump_status status = ump_config_read(given, default_name, &config);

    if (status)
        return status;

    struct ump_pool *pool = new_pool(runtime, &config);

    if (!pool)
        return ump_fail(UMP_ERR_NOMEM, "pool '%s': out of memory", config.name);
    status = ump_registry_choose(runtime->platform.options.policy, pool->name, config.policy,
                                 &pool->policy, &pool->stats.policy);
    if (!status)
        status = get_memory(pool, &config);
    if (status) {
        free(pool);
        return status;
    }
    ump_log(UMP_LOG_INFO, "pool '%s': up to %" PRIu32 " nodes, policy %s, %s back end: %s",
            pool->name, pool->slots.max_nodes, pool->stats.policy, pool->stats.backend,
            pool->stats.backend_reason);
    ump_runtime_add(runtime, pool);
    *created = pool;
    return UMP_OK;
}

ump_status ump_pool_create(const struct ump_pool_config *config, struct ump_pool **pool)
{
    struct ump_runtime *runtime;

    if (pool)
        *pool = NULL;
    if (!config || !pool)
        return ump_null_argument();

    ump_status status = ump_runtime_get(&runtime);

    if (status)
        return ump_fail_again(status, "pool '%s': %s", ump_config_name(config, "unnamed"),
                              ump_last_message());
    pthread_mutex_lock(&runtime->creating);
    status = create(runtime, config, pool);
    pthread_mutex_unlock(&runtime->creating);
    return status;
}

static ump_status finish_work(struct ump_pool *pool)
{
    struct ump_guard guard;

    if (pool->device && !ump_device_enter(pool->device, &guard)) {
        ump_hazards_finish(pool);
        ump_device_leave(pool->device, &guard);
    }
    return ump_loss_is_harmless(pool) ? UMP_OK : ump_loss_check(pool);
}

ump_status ump_pool_destroy(struct ump_pool *pool)
{
    if (!pool)
        return UMP_OK;
    pthread_mutex_lock(&pool->lock);

    ump_status status = ump_refuse_if_held(pool, UMP_WRITE);

    if (status) {
        pthread_mutex_unlock(&pool->lock);
        return status;
    }
    /* Its kernels' mistakes are still to be reported. */
    if ((pool->to_report || pool->host_log.nil_opened) && !ump_loss_is_harmless(pool) &&
        !(pool->device && ump_device_check(pool->device)))
        ump_acquire_mishaps(pool);
    status = finish_work(pool);
    ump_runtime_to_report(pool, false);
    ump_links_forget(pool);
    ump_runtime_remove(pool->runtime, pool);
    ump_check_open(pool);
    release_memory(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
    return status;
}

ump_status ump_pool_reset(struct ump_pool *pool)
{
    if (!pool)
        return ump_null_argument();
    pthread_mutex_lock(&pool->lock);

    ump_status status = ump_acquire_slots(pool, UMP_READ_WRITE);

    if (!status) {
        ump_shadow_hide(pool);
        ump_slots_clear(&pool->slots);
        ump_supply_note_reuse(pool, 0, pool->tracked_slots);
        /* No byte is worth fetching, but managed pages stay where they are until moved. */
        if (!pool->nodes.backend->unified) {
            pool->nodes.host_current = true;
            pool->nodes.device_current = false;
            pool->nodes.extent = 0;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

/* The pool's device, if any, is entered. Failing to give memory back is no error. */
static void trim(struct ump_pool *pool)
{
    struct ump_region *nodes = &pool->nodes;
    const size_t used = ump_pool_reach(pool->head.stride, pool->used);
    const size_t keep = ump_round_up(used + used / 4 + 1, UMP_BLOCK);

    ump_scratch_trim(pool, 8 * keep);
    if (pool->device)
        ump_room_trim_scratch(pool, 8 * keep);
    if (!nodes->backend->trim || keep >= nodes->bytes)
        return;
    /* The GPU's copy shrinks by a trip through the host, which only a large gain is worth. */
    if (nodes->held > 8 * keep && ump_device_note(pool->device, ump_room_vacate(pool, nodes)))
        return;
    if (nodes->exposed <= 2 * keep || !ump_hazards_finish(pool))
        nodes->backend->trim(nodes, keep);
}

void ump_pool_trim(struct ump_pool *pool)
{
    struct ump_guard guard;

    pthread_mutex_lock(&pool->lock);
    if (!ump_acquire_slots(pool, UMP_READ) &&
        (!pool->device || !ump_device_enter(pool->device, &guard))) {
        ump_check_open(pool);
        trim(pool);
        ump_check_close(pool);
        if (pool->device)
            ump_device_leave(pool->device, &guard);
    }
    pthread_mutex_unlock(&pool->lock);
}
