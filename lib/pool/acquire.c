#include "pool/acquire.h"

#include "pool/accesses.h"
#include "pool/loss.h"
#include "pool/pace.h"
#include "pool/shadow.h"
#include "pool/sides.h"
#include "pool/supply.h"
#include <string.h>

ump_status ump_refuse_if_held(struct ump_pool *pool, unsigned access)
{
    if (!pool->gpu_holders && !pool->cpu_holders)
        return UMP_OK;
    if (!(access & UMP_WRITE) && !pool->held_for_writing)
        return UMP_OK;
    return ump_pool_fail(pool, UMP_ERR_BUSY, "it is in use by %s",
                         pool->gpu_holders ? "a bracket; call ump_end first"
                                           : "a running launch, whose body may only use views");
}

ump_status ump_admit(struct ump_pool *pool, unsigned access)
{
    ump_status status = ump_loss_check(pool);

    return status ? status : ump_refuse_if_held(pool, access);
}

struct ump_plan ump_ask_policy(struct ump_pool *pool, const struct ump_request *request,
                               size_t room)
{
    struct ump_facts facts = {
        .event = request->side == UMP_SIDE_HOST ? UMP_EVENT_HOST : UMP_EVENT_LAUNCH,
        .access = (enum ump_access)request->access,
        .map = request->map != NULL,
        .sparse = request->sparse,
        .on_device = pool->nodes.device_current,
        .read_mostly = pool->nodes.read_mostly,
        .prefer = pool->nodes.prefer,
        .bytes = (uint64_t)(request->slots ? request->slots : pool->used) * pool->head.stride,
        .room = room,
        .turn = pool->turn,
        .past_turns = pool->past_turns,
    };
    struct ump_plan plan = { 0 };

    memcpy(facts.past, pool->past, sizeof facts.past);
    ump_pace_tell(pool, request->map, &facts);
    pool->policy(&facts, &plan);
    if ((unsigned)plan.prefer > UMP_PREFER_HOST)
        plan.prefer = UMP_PREFER_ANYWHERE;
    return plan;
}

/* A supply comes with at least slot 0, so that an empty pool too gets views that work. */
static uint32_t slots_with(const struct ump_pool *pool, const struct ump_request *request)
{
    const uint32_t allocs = request->allocs;

    if (!allocs && !request->supplied)
        return pool->used;
    return (uint32_t)ump_min(ump_max(pool->used, 1) + allocs, pool->slots.max_nodes + (size_t)1);
}

ump_status ump_acquire_prepare(struct ump_pool *pool, struct ump_request *request)
{
    size_t reach = ump_pool_reach(pool->head.stride, slots_with(pool, request));

    /* Growing on the card means a wait anyway, and the true range may need no growth. */
    if (pool->slots_in_flux && (request->side == UMP_SIDE_HOST || reach > pool->nodes.held)) {
        ump_status status = ump_acquire_slots(pool, UMP_READ);

        if (status)
            return status;
    }
    ump_close_gates(pool);
    ump_shadow_hide(pool);
    ump_accesses_settle_host(pool);
    request->watches_links = request->map && request->access & UMP_WRITE && pool->links_trusted;
    if (request->access & UMP_WRITE)
        ump_pool_note_write(pool, !request->keeps_links && !request->watches_links);
    if (pool->recount)
        pool->used = ump_slots_trim(&pool->slots);
    pool->recount = false;
    request->slots = slots_with(pool, request);
    return request->supplied ? ump_supply_reserve(pool) : UMP_OK;
}

ump_status ump_acquire(struct ump_pool *pool, struct ump_request *request)
{
    request->view = ump_pool_view(pool, request->slots);
    if (request->side == UMP_SIDE_DEVICE)
        return ump_acquire_on_device(pool, request);
    request->view.control_ = request->supplied ? pool->supply.host : NULL;
    return ump_acquire_on_host(pool, request->access);
}

void ump_release(struct ump_pool *pool, const struct ump_request *request, bool ran)
{
    if (request->routed)
        ump_release_on_device(pool, request, ran);
    if (request->has_log && request->side == UMP_SIDE_HOST) {
        ump_accesses_settle_host(pool);
    } else if (request->has_log) {
        pool->log_pending = true;
        if (!(request->access & UMP_WRITE) && request->routed)
            pool->suspect =
                request->nodes.way == UMP_WAY_MAPPED ? UMP_SUSPECT_HOST : UMP_SUSPECT_DEVICE;
    }
    if (request->has_log && !request->map)
        ump_runtime_to_report(pool, true);
    if (!ran || !request->changes_slots)
        return;
    if (request->side == UMP_SIDE_HOST)
        pool->bitmap.device_current = pool->supply.device_current = false;
    pool->used = request->slots;
    ump_runtime_to_report(pool, true);
    pool->slots_in_flux = true;
    ump_close_gates(pool);
}
