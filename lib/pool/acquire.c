#include "pool/acquire.h"

#include "pool/check.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include "pool/pace.h"
#include "pool/room.h"
#include "pool/travel.h"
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

static struct ump_plan ask_policy(struct ump_pool *pool, const struct ump_request *request,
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
        .bytes = (uint64_t)pool->used * pool->head.stride,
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

/* The host */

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

ump_status ump_acquire_slots(struct ump_pool *pool, unsigned access)
{
    bool writes = access & UMP_WRITE;
    ump_status status = writes ? ump_admit(pool, access) : ump_loss_check(pool);

    if (!status && writes && ump_hazards_pending(pool, access))
        status = on_device(pool, ump_hazards_wait, access);
    if (status)
        return status;
    if (writes) {
        pool->bitmap.device_current = false;
        pool->recount = true;
    }
    pool->slots_open |= writes ? UMP_READ_WRITE : UMP_READ;
    return UMP_OK;
}

static int fetch_nodes(struct ump_pool *pool, unsigned access)
{
    const struct ump_request request = { .side = UMP_SIDE_HOST, .access = access };
    struct ump_region *nodes = &pool->nodes;
    struct ump_plan plan = ask_policy(pool, &request, ump_room_budget(pool, false));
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

static ump_status acquire_for_host(struct ump_pool *pool, unsigned access)
{
    bool writes = access & UMP_WRITE, has_left = pool->last_launch != 0;
    ump_status status = ump_admit(pool, access);

    access |= UMP_READ;
    if (status || (pool->nodes_open & access) == access)
        return status;
    if (pool->gpu_holders && ump_region_is_exclusive(&pool->nodes))
        return ump_refuse_if_held(pool, UMP_WRITE);
    ump_check_open(pool);
    status = has_left ? on_device(pool, fetch_nodes, access) : UMP_OK;
    if (!status)
        status = ump_acquire_slots(pool, UMP_READ);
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

    ump_status status = acquire_for_host(pool, access);

    /* With checks on, the gates stay shut so that every ref comes by to be checked. */
    if (!status && !pool->runtime->platform.options.check && !pool->cpu_holders) {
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

/* The device */

void ump_acquire_prepare(struct ump_pool *pool)
{
    ump_close_gates(pool);
    if (pool->recount)
        pool->used = ump_slots_trim(&pool->slots);
    pool->recount = false;
}

/* What a region could have if every pool outside this launch were evicted. */
static size_t room_for(struct ump_pool *pool, const struct ump_region *region, size_t reach,
                       size_t taken)
{
    size_t budget = ump_room_budget(pool, reach > region->held);
    size_t room = budget - ump_min(budget, taken);

    return ump_max(room - room % (room > UMP_BLOCK ? UMP_BLOCK : 512), region->held);
}

static int route_bitmap(struct ump_pool *pool, uint32_t used, struct ump_request *request)
{
    static const struct ump_plan plan = { .move = UMP_MOVE_ALL };
    size_t bytes = ump_slots_bitmap_bytes(used - 1);
    const struct ump_need need = {
        .bytes = bytes,
        .reach = bytes,
        .room = room_for(pool, &pool->bitmap, bytes, request->others_taken),
    };

    return ump_route_start(pool, &pool->bitmap, &plan, &need, &request->bitmap);
}

static int route_nodes(struct ump_pool *pool, struct ump_request *request)
{
    struct ump_need need = { .bytes = (size_t)pool->used * pool->head.stride,
                             .reach = ump_pool_reach(pool->head.stride, pool->used),
                             .writes = request->access & UMP_WRITE,
                             .map = request->map != NULL };

    need.room = room_for(pool, &pool->nodes, need.reach, request->others_taken + pool->bitmap.held);

    struct ump_plan plan = ask_policy(pool, request, need.room);
    const char *chosen = plan.like ? plan.like : pool->stats.policy;

    request->why = plan.why ? plan.why : "";
    if (chosen != pool->stats.chosen || request->why != pool->stats.why)
        ump_log(UMP_LOG_DEBUG, "pool '%s': %s: %s", pool->name, chosen, request->why);
    pool->stats.chosen = chosen;
    pool->stats.why = request->why;
    return ump_route_start(pool, &pool->nodes, &plan, &need, &request->nodes);
}

static ump_status acquire_for_device(struct ump_pool *pool, struct ump_request *request)
{
    /* Readers share what the first was given, which must not move under it. */
    if (pool->gpu_holders) {
        request->view = pool->device_view;
        return UMP_OK;
    }
    if (pool->cpu_holders && ump_region_is_exclusive(&pool->nodes))
        return ump_refuse_if_held(pool, UMP_WRITE);
    pool->last_launch = ++pool->device->launches;
    request->view = ump_pool_view(pool, pool->used);
    request->view.base = NULL;
    request->view.live = NULL;
    if (pool->used) {
        ump_check_open(pool);

        int error = route_bitmap(pool, pool->used, request);

        if (!error)
            error = route_nodes(pool, request);
        if (error)
            return ump_loss_explain(pool, error, "give it to the GPU");
        request->routed = true;
        request->view.base = request->nodes.address;
        request->view.live = (uint32_t *)request->bitmap.address;
    }
    pool->device_view = request->view;
    return UMP_OK;
}

ump_status ump_acquire(struct ump_pool *pool, struct ump_request *request)
{
    if (request->side == UMP_SIDE_DEVICE)
        return acquire_for_device(pool, request);
    request->view = ump_pool_view(pool, pool->used);
    return acquire_for_host(pool, request->access);
}

void ump_release(struct ump_pool *pool, const struct ump_request *request, bool ran)
{
    bool writes = request->access & UMP_WRITE;

    if (!request->routed)
        return;
    ump_route_finish(&pool->bitmap, &request->bitmap, ran, false);
    ump_route_finish(&pool->nodes, &request->nodes, ran, writes);
    if (!ran)
        return;
    pool->turn.launches += pool->turn.launches < UINT32_MAX - 1;
    pool->turn.gpu_wrote |= writes;
    pool->stats.plans_lowered += request->nodes.lowered;
    pool->stats.mapped_launches += request->nodes.way == UMP_WAY_MAPPED;
    pool->stats.streamed_launches += ump_route_is_chunked(&request->nodes);
}

/* The library's own reads */

int ump_acquire_in_place(struct ump_pool *pool, uint32_t used, struct ump_view *view)
{
    struct ump_region *nodes = &pool->nodes;
    struct ump_request request = { .others_taken = nodes->held };
    size_t bytes = (size_t)used * pool->head.stride;

    if (pool->gpu_holders) {
        *view = pool->device_view;
        return 0;
    }
    /* The next allocation must mark the GPU's bitmap as stale again. */
    pool->slots_open &= UMP_READ;

    int error = route_bitmap(pool, used, &request);

    if (!error && nodes->device_current && bytes > nodes->extent) {
        error = ump_room_hold(pool, nodes, ump_pool_reach(pool->head.stride, used), true);
        if (!error)
            error = ump_travel_out(pool, nodes, bytes);
    }
    *view = ump_pool_view(pool, used);
    view->base = nodes->card;
    view->live = (uint32_t *)request.bitmap.address;
    return error;
}

static int fetch_to_look(struct ump_pool *pool, unsigned access)
{
    int error = ump_travel_home(pool, &pool->nodes);

    return error ? error : ump_hazards_wait(pool, access);
}

ump_status ump_acquire_to_look(struct ump_pool *pool)
{
    if (pool->nodes.host_current && !ump_hazards_pending(pool, UMP_READ))
        return UMP_OK;
    if (pool->gpu_holders && ump_region_is_exclusive(&pool->nodes))
        return ump_refuse_if_held(pool, UMP_WRITE);
    return on_device(pool, fetch_to_look, UMP_READ);
}
