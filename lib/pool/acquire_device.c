/* Giving a pool to the GPU, which only queues work. */
#include "pool/sides.h"

#include "pool/check.h"
#include "pool/loss.h"
#include "pool/room.h"
#include "pool/supply.h"
#include "pool/travel.h"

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
        .writes = request->changes_slots,
        .room = room_for(pool, &pool->bitmap, bytes, request->others_taken),
    };

    return ump_route_start(pool, &pool->bitmap, &plan, &need, &request->bitmap);
}

/* Only its counts of mishaps travel, and an import's generations. The rest is filled on the card.
 */
static int route_supply(struct ump_pool *pool, struct ump_request *request)
{
    static const struct ump_plan plan = { .move = UMP_MOVE_ALL };
    size_t reach = ump_supply_layout(pool, pool->used, request->allocs).bytes;
    const struct ump_need need = {
        .bytes = pool->imported ? sizeof(struct ump_free_list_) + pool->tracked_slots
                                : sizeof(struct ump_alloc_errors_),
        .reach = reach,
        .room = room_for(pool, &pool->supply, reach, request->others_taken + pool->bitmap.held),
        .writes = true,
    };

    return ump_route_start(pool, &pool->supply, &plan, &need, &request->supply);
}

static int route_nodes(struct ump_pool *pool, struct ump_request *request)
{
    struct ump_need need = { .bytes = (size_t)request->slots * pool->head.stride,
                             .blank = (size_t)(request->slots - ump_max(pool->used, 1)) *
                                      pool->head.stride,
                             .reach = ump_pool_reach(pool->head.stride, request->slots),
                             .writes = request->access & UMP_WRITE,
                             .map = request->map != NULL };

    need.room = room_for(pool, &pool->nodes, need.reach,
                         request->others_taken + pool->bitmap.held + pool->supply.held);

    struct ump_plan plan = ump_ask_policy(pool, request, need.room);
    const char *chosen = plan.like ? plan.like : pool->stats.policy;

    request->why = plan.why ? plan.why : "";
    if (chosen != pool->stats.chosen || request->why != pool->stats.why)
        ump_log(UMP_LOG_DEBUG, "pool '%s': %s: %s", pool->name, chosen, request->why);
    pool->stats.chosen = chosen;
    pool->stats.why = request->why;
    return ump_route_start(pool, &pool->nodes, &plan, &need, &request->nodes);
}

ump_status ump_acquire_on_device(struct ump_pool *pool, struct ump_request *request)
{
    /* Readers share what the first was given, which must not move under it. */
    if (pool->gpu_holders) {
        request->view = pool->device_view;
        return UMP_OK;
    }
    if (pool->cpu_holders && ump_region_is_exclusive(&pool->nodes))
        return ump_refuse_if_held(pool, UMP_WRITE);
    pool->last_launch = ++pool->device->launches;
    request->view.base = NULL;
    request->view.live = NULL;
    if (request->slots) {
        ump_check_open(pool);

        int error = route_bitmap(pool, request->slots, request);

        if (!error && request->supplied)
            error = route_supply(pool, request);
        if (!error)
            error = route_nodes(pool, request);
        if (error)
            return ump_loss_explain(pool, error, "give it to the GPU");
        request->routed = true;
        request->view.base = request->nodes.address;
        request->view.live = (uint32_t *)request->bitmap.address;
        request->view.control_ = request->supply.address;
    }
    pool->device_view = request->view;
    return UMP_OK;
}

void ump_release_on_device(struct ump_pool *pool, const struct ump_request *request, bool ran)
{
    bool writes = request->access & UMP_WRITE;

    ump_route_finish(&pool->bitmap, &request->bitmap, ran, request->changes_slots);
    if (request->supplied)
        ump_route_finish(&pool->supply, &request->supply, ran, true);
    ump_route_finish(&pool->nodes, &request->nodes, ran, writes);
    if (!ran)
        return;
    pool->turn.launches += pool->turn.launches < UINT32_MAX - 1;
    pool->turn.gpu_wrote |= writes;
    pool->stats.plans_lowered += request->nodes.lowered;
    pool->stats.mapped_launches += request->nodes.way == UMP_WAY_MAPPED;
    pool->stats.streamed_launches += ump_route_is_chunked(&request->nodes);
}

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
