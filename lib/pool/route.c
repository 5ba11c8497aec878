#include "pool/route.h"

#include "os/pages.h"
#include "pool/accesses.h"
#include "pool/room.h"
#include "pool/travel.h"

/* A small pool is cut finer, since its first chunk in and its last out overlap with nothing. */
#define FEWEST_CHUNKS 16
#define LEAST_CHUNK UMP_MIB

struct attempt {
    struct ump_pool *pool;
    struct ump_region *region;
    const struct ump_need *need;
    struct ump_plan plan;
    struct ump_route *route;
};

static void lock_pages(const struct attempt *a)
{
    ump_travel_speed_up(a->pool, a->region, a->need->bytes - a->need->blank);
}

static int hold(const struct attempt *a)
{
    if (a->need->reach > a->need->room)
        return UMP_CUDA_NO_MEMORY;

    int error = ump_room_hold(a->pool, a->region, a->need->reach, true);

    if (!error)
        lock_pages(a);
    return error;
}

static void advise(const struct attempt *a)
{
    ump_travel_advise(a->region, a->plan.prefer, a->plan.read_mostly);
}

static int by_device(const struct attempt *a)
{
    /* Exclusive memory has no other way, whatever the budget says. */
    int error = hold(a);

    if (error && !ump_region_is_exclusive(a->region))
        return error;
    advise(a);
    a->route->address = a->region->card;
    /* Blank managed pages are sent too, or the kernel would fault on each. */
    return ump_travel_out(a->pool, a->region,
                          a->need->bytes - (a->region->backend->unified ? 0 : a->need->blank));
}

static int by_paging(const struct attempt *a)
{
    int error = ump_room_hold(a->pool, a->region, a->need->reach, false);

    /* The driver can evict for itself, but knows nothing of the user's limit. */
    if (error && a->pool->runtime->platform.options.device_limit && (error = hold(a)))
        return error;
    advise(a);
    a->route->address = a->region->card;
    return 0;
}

static int come_home(const struct attempt *a)
{
    int error = ump_travel_home(a->pool, a->region);

    if (!error && a->region->backend->unified)
        ump_room_drop(a->region);
    return error;
}

static int by_mapping(const struct attempt *a)
{
    int error = ump_travel_expose(a->pool, a->region, a->need->reach);

    if (error)
        return error;
    /* Read-mostly would override the preference, and copy pages to the card. */
    ump_travel_advise(a->region, UMP_PREFER_HOST, false);
    a->route->address = a->region->mapped;
    return come_home(a);
}

/* In words of the bitmap, or 0. Managed chunks must not share a page. */
static uint32_t chunk_words(const struct attempt *a, size_t most_bytes)
{
    size_t word_bytes = 32 * (size_t)a->pool->head.stride, unit = 1;
    size_t bytes = ump_min(a->pool->runtime->platform.options.chunk,
                           ump_max(a->need->bytes / FEWEST_CHUNKS, LEAST_CHUNK));

    while (a->region->backend->unified && unit * word_bytes % ump_page_size())
        unit *= 2;
    if (unit * word_bytes > most_bytes)
        return 0;
    if (bytes > UMP_BLOCK)
        bytes -= bytes % UMP_BLOCK;
    return (uint32_t)(ump_clamp(ump_min(bytes, most_bytes) / word_bytes / unit, 1, 1u << 20) *
                      unit);
}

static int by_chunks(const struct attempt *a)
{
    struct ump_region *region = a->region;
    struct ump_route *route = a->route;
    int error = hold(a);

    if (error)
        return error;
    advise(a);
    route->address = region->card;
    route->chunks_in = !region->device_current;
    route->chunks_out = a->plan.write_back && a->need->writes;
    route->chunk_words = chunk_words(a, SIZE_MAX);
    if (!route->chunks_in && (error = ump_travel_out(a->pool, region, a->need->bytes)))
        return error;
    if (route->chunks_in || route->chunks_out)
        pthread_mutex_lock(&a->pool->device->work);
    else
        route->way = UMP_WAY_DEVICE;
    return 0;
}

static int get_ring(const struct attempt *a)
{
    size_t word_bytes = 32 * (size_t)a->pool->head.stride;
    size_t room = a->need->room;
    struct ump_route *route = a->route;

    /* An allocation is rounded up, and others may hold room that they cannot give back. */
    for (room -= room % (room > UMP_BLOCK ? UMP_BLOCK : 512);; room /= 2) {
        route->chunk_words = chunk_words(a, room / UMP_RING_SLOTS);
        if (!route->chunk_words)
            return UMP_CUDA_NO_MEMORY;

        /* Managed chunks need no buffer, but those in flight take as much room. */
        size_t bytes = UMP_RING_SLOTS * (route->chunk_words * word_bytes);
        bool unified = a->region->backend->unified;
        int error = unified ? ump_room_hold(a->pool, a->region, bytes, true)
                            : ump_room_scratch(a->pool, bytes);

        route->address = unified ? a->region->card : a->pool->device->scratch;
        if (error != UMP_CUDA_NO_MEMORY)
            return error;
        room = bytes;
    }
}

static int by_ring(const struct attempt *a)
{
    struct ump_region *region = a->region;

    lock_pages(a);
    ump_travel_advise(region, UMP_PREFER_ANYWHERE, false);

    /* A stale buffer of its own could leave no room for the ring. */
    int error = region->backend->unified ? come_home(a) : ump_room_vacate(a->pool, region);

    if (error)
        return error;
    pthread_mutex_lock(&a->pool->device->work);
    error = get_ring(a);
    if (error)
        pthread_mutex_unlock(&a->pool->device->work);
    a->route->chunks_in = true;
    /* Managed pages leave the card only by being sent back. */
    a->route->chunks_out = a->need->writes || region->backend->unified;
    return error;
}

static enum ump_way wanted_way(const struct attempt *a)
{
    const struct ump_region *region = a->region;

    if (ump_region_is_exclusive(region))
        return UMP_WAY_DEVICE;
    if (a->plan.move == UMP_MOVE_CHUNKS && a->need->map)
        return a->plan.keep || region->device_current ? UMP_WAY_CHUNKS : UMP_WAY_RING;
    if (a->plan.move != UMP_MOVE_NOTHING)
        return UMP_WAY_DEVICE;
    if (a->plan.prefer == UMP_PREFER_HOST)
        return UMP_WAY_MAPPED;
    if (region->backend->unified)
        return UMP_WAY_PAGED;
    return region->device_current ? UMP_WAY_DEVICE : UMP_WAY_MAPPED;
}

static int try_way(const struct attempt *a, enum ump_way way)
{
    static int (*const by[])(const struct attempt *) = {
        [UMP_WAY_DEVICE] = by_device, [UMP_WAY_PAGED] = by_paging, [UMP_WAY_MAPPED] = by_mapping,
        [UMP_WAY_CHUNKS] = by_chunks, [UMP_WAY_RING] = by_ring,
    };

    const bool uses_host_copy = way == UMP_WAY_MAPPED || way == UMP_WAY_RING;
    struct ump_pool *pool = a->pool;
    int error = 0;

    /* Kernels that only declared a read may have written the copy that this one does not use. */
    if (a->region == &pool->nodes &&
        pool->suspect == (uses_host_copy ? UMP_SUSPECT_DEVICE : UMP_SUSPECT_HOST))
        error = ump_accesses_settle(pool);
    a->route->way = way;
    return ump_device_note(pool->device, error ? error : by[way](a));
}

int ump_route_start(struct ump_pool *pool, struct ump_region *region, const struct ump_plan *plan,
                    const struct ump_need *need, struct ump_route *route)
{
    static const enum ump_way fallbacks[] = { UMP_WAY_RING, UMP_WAY_MAPPED, UMP_WAY_DEVICE };
    struct attempt a = { pool, region, need, *plan, route };
    enum ump_way wanted = wanted_way(&a);

    *route = (struct ump_route){ .bytes = need->bytes };
    route->lowered = (plan->read_mostly && need->writes) ||
                     (plan->move == UMP_MOVE_CHUNKS && (!need->map || wanted == UMP_WAY_DEVICE));
    a.plan.read_mostly &= !need->writes;

    int first_error = try_way(&a, wanted), error = first_error;

    for (size_t i = 0; error && i < UMP_COUNT(fallbacks); i++) {
        if (pool->device->failure || ump_region_is_exclusive(region))
            break;
        if (fallbacks[i] == wanted || (fallbacks[i] == UMP_WAY_RING && !need->map))
            continue;
        route->lowered = true;
        error = try_way(&a, fallbacks[i]);
    }
    return error ? first_error : 0;
}

void ump_route_finish(struct ump_region *region, const struct ump_route *route, bool ran,
                      bool writes)
{
    if (ump_route_is_chunked(route))
        pthread_mutex_unlock(&region->device->work);
    if (route->way == UMP_WAY_RING)
        ump_room_drop(region);
    if (!ran)
        return;

    bool keeps_both = region->backend->keeps_both(region);
    bool grew = route->bytes > region->extent;

    region->extent = route->bytes;
    if (route->way == UMP_WAY_MAPPED || route->way == UMP_WAY_RING) {
        region->device_current &= !writes && !grew;
    } else if (route->way == UMP_WAY_CHUNKS && route->chunks_out) {
        region->host_current = true;
        region->device_current = keeps_both;
        if (!keeps_both)
            ump_room_drop(region);
    } else {
        region->device_current |= route->way != UMP_WAY_PAGED;
        region->host_current &= keeps_both && !writes;
    }
}
