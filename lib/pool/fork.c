/*
 * A child inherits neither managed nor page-locked memory, so the parent copies what is used of
 * those into ordinary pages, and the child moves them to the pool's addresses.
 */
#include "pool/fork.h"

#include "os/pages.h"
#include "pool/accesses.h"
#include "pool/check.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include "pool/travel.h"
#include <stdlib.h>
#include <string.h>

#define REGIONS(pool) \
    ((struct ump_region *[]){ &(pool)->nodes, &(pool)->bitmap, &(pool)->supply, NULL })

static bool is_at_home(struct ump_pool *pool)
{
    if (pool->lost_by || pool->cpu_holders || pool->gpu_holders)
        return false;
    return !pool->device ||
           ((pool->nodes.host_current || pool->nodes_open) && pool->bitmap.host_current &&
            !ump_hazards_pending(pool, UMP_READ) && !ump_loss_of_memory(pool));
}

static bool copy_region(struct ump_pool *pool, struct ump_region *region)
{
    size_t bytes = region->exposed;

    if (bytes && region == &pool->nodes && !pool->is_buffer)
        bytes = ump_min(bytes, ump_max(ump_slots_used(&pool->slots), pool->used) *
                                   (size_t)pool->head.stride);
    if (!bytes)
        return true;
    region->for_child = ump_pages_reserve(bytes, 0);
    if (!region->for_child)
        return false;
    region->for_child_bytes = bytes;
    ump_check_open(pool);
    memcpy(region->for_child, region->host, bytes);
    ump_check_close(pool);
    return true;
}

/* Kernels that declared only a read may have written, and the child must see that. */
static bool settle_readers(struct ump_pool *pool)
{
    struct ump_guard guard;

    if (!pool->suspect || ump_device_enter(pool->device, &guard))
        return true;
    ump_check_open(pool);

    const bool settled = !ump_accesses_settle(pool) && !ump_travel_home(pool, &pool->nodes) &&
                         !ump_hazards_finish(pool);

    ump_check_close(pool);
    ump_device_leave(pool->device, &guard);
    return settled;
}

/* Waiting for a pool that another thread has could take as long as that thread's longest call. */
static void bequeath(struct ump_pool *pool)
{
    if (pthread_mutex_trylock(&pool->lock))
        return;
    pool->held_for_fork = true;
    pool->child_inherits = is_at_home(pool) && settle_readers(pool);
    for (struct ump_region **region = REGIONS(pool); *region && pool->child_inherits; region++)
        pool->child_inherits = copy_region(pool, *region);
}

/* A log handler may be running under any of these locks, so its child gets no pool. */
void ump_pools_before_fork(void)
{
    struct ump_runtime *runtime = ump_log_in_handler() ? NULL : ump_runtime_hold();

    if (!runtime)
        return;
    pthread_mutex_lock(&runtime->lock);
    for (struct ump_pool *pool = runtime->first_pool; pool; pool = pool->next)
        bequeath(pool);
}

static void drop_copies(struct ump_pool *pool)
{
    for (struct ump_region **region = REGIONS(pool); *region; region++) {
        ump_pages_release((*region)->for_child, (*region)->for_child_bytes);
        (*region)->for_child = NULL;
        (*region)->for_child_bytes = 0;
    }
    pool->held_for_fork = pool->child_inherits = false;
}

void ump_pools_in_parent(void)
{
    struct ump_runtime *runtime = ump_runtime_peek();

    if (ump_log_in_handler())
        return;
    for (struct ump_pool *pool = runtime ? runtime->first_pool : NULL; pool; pool = pool->next) {
        if (pool->held_for_fork) {
            drop_copies(pool);
            pthread_mutex_unlock(&pool->lock);
        }
    }
    if (runtime)
        pthread_mutex_unlock(&runtime->lock);
    ump_runtime_let_go();
}

/* A lost pool's hole is filled too, or destroying it could unmap what came to lie there. */
static bool fill_hole(struct ump_region *region)
{
    if (!region->exposed)
        return true;
    if (!ump_pages_refill(region->host, region->exposed, region->for_child,
                          region->for_child_bytes))
        return false;
    region->for_child = NULL;
    return true;
}

static void move_to_host(struct ump_pool *pool)
{
    for (struct ump_region **each = REGIONS(pool); *each; each++) {
        struct ump_region *region = *each;

        free(region->piece_ends);
        *region = (struct ump_region){ .backend = &ump_backend_host,
                                       .stats = region->stats,
                                       .host = region->host,
                                       .bytes = region->bytes,
                                       .host_current = true };
    }
    free(pool->paces);
    pool->paces = NULL;
    pool->hazards = (struct ump_hazards){ 0 };
    pool->device = NULL;
    pool->gpu_log = NULL;
    pool->log_pending = false;
    pool->suspect = UMP_SUSPECT_NONE;
    pool->last_launch = 0;
    pool->stats.backend = ump_backend_host.name;
    pool->stats.backend_reason = UMP_FORKED_TEXT;
    pool->stats.device = -1;
    ump_check_close(pool);
}

static void inherit(struct ump_pool *pool)
{
    bool kept = pool->child_inherits;

    for (struct ump_region **region = REGIONS(pool); *region; region++) {
        kept &= fill_hole(*region);
        if (!pool->held_for_fork)
            (*region)->piece_ends = NULL; /* it may be in the middle of a realloc */
    }
    drop_copies(pool);
    pthread_mutex_init(&pool->lock, NULL);
    if (!kept)
        ump_loss_declare(pool, UMP_CUDA_FORKED);
    else if (pool->device)
        move_to_host(pool);
    if (kept && !pool->is_buffer)
        ump_slots_after_fork(&pool->slots);
}

void ump_pools_in_child(void)
{
    struct ump_runtime *runtime = ump_runtime_peek();

    if (!runtime)
        return;
    pthread_mutex_init(&runtime->creating, NULL);
    pthread_mutex_init(&runtime->lock, NULL);
    ump_platform_after_fork(&runtime->platform);
    for (struct ump_pool *pool = runtime->first_pool; pool; pool = pool->next)
        inherit(pool);
}
