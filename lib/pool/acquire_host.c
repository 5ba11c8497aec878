/* Giving a pool to the host, which waits for it. */
#include "pool/sides.h"

#include "os/process.h"
#include "pool/accesses.h"
#include "pool/check.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include "pool/room.h"
#include "pool/shadow.h"
#include "pool/supply.h"
#include "pool/travel.h"
#include <string.h>

/* Runs `step` with the device entered. A pool that survived the device's failure needs nothing. */
static ump_status on_device(struct ump_pool *pool, int (*step)(struct ump_pool *, unsigned),
                            unsigned access)
{
    struct ump_guard guard;
    int error = ump_device_enter(pool->device, &guard);

    if (!error) {
        error = ump_device_note(pool->device, step(pool, access));
        ump_device_leave(pool->device, &guard);
    }
    if (pool->device->failure)
        return ump_loss_check(pool);
    return error ? ump_loss_explain(pool, error, "bring it to the host") : UMP_OK;
}

static int fetch_mishaps(struct ump_pool *pool, unsigned access)
{
    int error = pool->supply.host ? ump_travel_home(pool, &pool->supply) : 0;

    if (!error)
        error = ump_accesses_settle(pool);
    return error ? error : ump_hazards_wait(pool, access);
}

static int fetch_slots(struct ump_pool *pool, unsigned access)
{
    int error = ump_travel_home(pool, &pool->bitmap);

    return error ? error : fetch_mishaps(pool, access);
}

static ump_status fetch_and_report(struct ump_pool *pool, int (*fetch)(struct ump_pool *, unsigned))
{
    ump_status status = ump_admit(pool, UMP_READ);

    if (!status && pool->device)
        status = on_device(pool, fetch, UMP_READ);
    if (status)
        return status;
    ump_runtime_to_report(pool, pool->log_pending);
    ump_supply_report(pool);
    ump_accesses_report(pool);
    return UMP_OK;
}

static int settle_log(struct ump_pool *pool, unsigned access)
{
    (void)access;
    return ump_accesses_settle(pool);
}

ump_status ump_acquire_logs(struct ump_pool *pool)
{
    ump_accesses_settle_host(pool);
    return pool->log_pending ? on_device(pool, settle_log, UMP_READ) : UMP_OK;
}

ump_status ump_acquire_mishaps(struct ump_pool *pool)
{
    return fetch_and_report(pool, fetch_mishaps);
}

/* After kernels have allocated or freed, finds the true used range, so that no more is fetched. */
static ump_status settle_slots(struct ump_pool *pool)
{
    ump_status status = fetch_and_report(pool, fetch_slots);

    if (status)
        return status;
    pool->used = ump_slots_adopt(&pool->slots, pool->used);
    pool->nodes.extent = ump_min(pool->nodes.extent, ump_max(pool->used, 1) * pool->head.stride);
    pool->slots_in_flux = false;
    return UMP_OK;
}

ump_status ump_acquire_slots(struct ump_pool *pool, unsigned access)
{
    bool writes = access & UMP_WRITE;
    ump_status status = writes ? ump_admit(pool, access) : ump_loss_check(pool);

    if (!status && pool->slots_in_flux)
        status = settle_slots(pool);
    if (!status)
        status = ump_acquire_logs(pool);
    if (!status && writes && ump_hazards_pending(pool, access))
        status = on_device(pool, ump_hazards_wait, access);
    if (status)
        return status;
    ump_accesses_report(pool);
    if (writes) {
        pool->bitmap.device_current = false;
        pool->supply.device_current &= !pool->imported;
        pool->recount = true;
        ump_pool_note_write(pool, true);
        if (!pool->runtime->platform.sanitized && !pool->imported)
            pool->slots_open |= UMP_SLOTS_UNWATCHED;
    }
    pool->slots_open |= writes ? UMP_READ_WRITE : UMP_READ;
    return UMP_OK;
}

static int fetch_nodes(struct ump_pool *pool, unsigned access)
{
    const struct ump_request request = { .side = UMP_SIDE_HOST, .access = access };
    struct ump_region *nodes = &pool->nodes;
    struct ump_plan plan = ump_ask_policy(pool, &request, ump_room_budget(pool, false));
    bool pages_follow = nodes->backend->unified && !ump_region_is_exclusive(nodes);
    int error = 0;

    ump_travel_advise(nodes, plan.prefer, plan.read_mostly && !(access & UMP_WRITE));
    if (!pages_follow || plan.move != UMP_MOVE_NOTHING)
        error = ump_travel_home(pool, nodes);
    return error ? error : ump_hazards_wait(pool, access);
}

static void note_host_turn(struct ump_pool *pool, bool writes)
{
    struct ump_region *nodes = &pool->nodes;

    if (pool->turn.launches) {
        memmove(pool->past + 1, pool->past, sizeof pool->past - sizeof *pool->past);
        pool->past[0] = pool->turn;
        pool->past_turns += pool->past_turns < UMP_TURNS;
        pool->turn = (struct ump_turn){ 0 };
        pool->stats.host_turns++;
    }
    pool->past[0].host_wrote |= writes;
    nodes->device_current &= !writes && nodes->backend->keeps_both(nodes);
    if (nodes->backend->unified && nodes->host_current && !nodes->device_current)
        ump_room_drop(nodes);
}

ump_status ump_acquire_on_host(struct ump_pool *pool, unsigned access)
{
    bool writes = access & UMP_WRITE, has_left = pool->last_launch != 0;
    ump_status status = ump_admit(pool, access);

    access |= UMP_READ;
    if (status || (pool->nodes_open & access) == access)
        return status;
    if (pool->gpu_holders && ump_region_is_exclusive(&pool->nodes))
        return ump_refuse_if_held(pool, UMP_WRITE);
    ump_check_open(pool);
    status = ump_acquire_slots(pool, UMP_READ);
    if (!status && has_left)
        status = on_device(pool, fetch_nodes, access);
    if (!status && has_left)
        note_host_turn(pool, writes);
    if (!status)
        pool->nodes_open = access;
    ump_check_close(pool);
    return status;
}

ump_status ump_acquire_for_host(struct ump_pool *pool, unsigned access)
{
    pthread_mutex_lock(&pool->lock);

    ump_status status = ump_acquire_on_host(pool, access);

    if (!status && access & UMP_WRITE)
        ump_pool_note_write(pool, true);
    if (!status)
        ump_shadow_show(pool);
    /* With checks on, the gates stay shut so that every ref comes by to be checked. */
    if (!status && !pool->runtime->platform.options.check && !pool->cpu_holders &&
        !(pool->nodes.backend->unified && ump_process_is_ending())) {
        __atomic_store_n(&pool->head.open[0], pool->slots.max_nodes, __ATOMIC_RELEASE);
        if (access & UMP_WRITE)
            __atomic_store_n(&pool->head.open[1], pool->slots.max_nodes, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

ump_status ump_open_slots_slow(struct ump_pool *pool, unsigned access)
{
    pthread_mutex_lock(&pool->lock);
    ump_status status = ump_acquire_slots(pool, access);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

static int fetch_to_look(struct ump_pool *pool, unsigned access)
{
    int error = ump_travel_home(pool, &pool->nodes);

    return error ? error : ump_hazards_wait(pool, access);
}

ump_status ump_acquire_to_look(struct ump_pool *pool, unsigned access)
{
    const ump_status status = ump_acquire_logs(pool);

    if (status)
        return status;
    if (pool->nodes.host_current && !ump_hazards_pending(pool, access))
        return UMP_OK;
    if (pool->gpu_holders && ump_region_is_exclusive(&pool->nodes))
        return ump_refuse_if_held(pool, UMP_WRITE);
    return on_device(pool, fetch_to_look, access);
}
