#include "pool/room.h"

#include "pool/accesses.h"
#include "pool/check.h"
#include "pool/hazards.h"
#include "pool/travel.h"

/* Asking CUDA takes too long for every launch, and other processes change the answer slowly. */
#define BUDGET_SECONDS 0.1

/* With more pools than this, a victim is the best of so many, or each search would take all. */
#define CANDIDATES 64

/* Left for what CUDA itself allocates later, such as kernels' stacks. */
static size_t headroom(size_t total_bytes)
{
    return ump_min(total_bytes / 32, 256 * UMP_MIB);
}

static void measure(struct ump_pool *pool)
{
    struct ump_device *device = pool->device;
    size_t limit = pool->runtime->platform.options.device_limit, free_bytes, total_bytes;

    if (ump_device_note(device, device->cuda->memory(&free_bytes, &total_bytes)))
        return;

    size_t ours = ump_min(free_bytes + device->held, total_bytes);

    ours -= ump_min(ours, headroom(total_bytes));
    device->budget = limit ? ump_min(limit, ours) : ours;
    device->budget_time = ump_seconds();
}

size_t ump_room_budget(struct ump_pool *pool, bool fresh)
{
    if (fresh && ump_seconds() - pool->device->budget_time > BUDGET_SECONDS)
        measure(pool);
    return pool->device->budget;
}

size_t ump_room_cost(size_t bytes)
{
    return ump_round_up(bytes, bytes > UMP_MIB ? UMP_BLOCK : 512);
}

size_t ump_room_taken(const struct ump_pool *pool)
{
    return pool->nodes.held + pool->bitmap.held + pool->supply.held;
}

void ump_room_drop(struct ump_region *region)
{
    if (!region->held)
        return;
    region->device->held -= region->held;
    region->backend->drop(region);
    region->device_current = false;
}

int ump_room_vacate(struct ump_pool *pool, struct ump_region *region)
{
    int error = 0;

    if (!region->held)
        return 0;
    /* Pages that are preferred on the card, or duplicated, would not leave it. */
    if (region->backend->unified && (region->read_mostly || region->prefer == UMP_PREFER_DEVICE))
        ump_travel_advise(region, UMP_PREFER_ANYWHERE, false);
    if (!pool->lost_by && !(error = ump_accesses_settle(pool)))
        error = ump_travel_home(pool, region);
    if (!error)
        error = ump_hazards_wait(pool, UMP_WRITE);
    if (!error)
        ump_room_drop(region);
    return error;
}

static bool goes_before(const struct ump_pool *a, const struct ump_pool *b)
{
    bool a_stays = a->nodes.prefer == UMP_PREFER_DEVICE;

    if (a_stays != (b->nodes.prefer == UMP_PREFER_DEVICE))
        return !a_stays;
    return a->last_launch < b->last_launch;
}

/* The least recently used pool that can go, locked. The caller's own pools fail the try. */
static struct ump_pool *lock_victim(struct ump_runtime *runtime, const struct ump_device *device)
{
    struct ump_pool *victim = NULL;

    pthread_mutex_lock(&runtime->lock);

    struct ump_pool *const start =
        runtime->next_to_evict ? runtime->next_to_evict : runtime->first_pool;
    struct ump_pool *pool = start;

    for (size_t seen = 0; pool && !(seen && pool == start) && !(victim && seen >= CANDIDATES);
         seen++, pool = pool->next ? pool->next : runtime->first_pool) {
        if (pool->device != device || pthread_mutex_trylock(&pool->lock))
            continue;

        struct ump_pool *spared = pool;

        if (ump_room_taken(pool) && !pool->gpu_holders && !pool->cpu_holders &&
            (!victim || goes_before(pool, victim))) {
            spared = victim;
            victim = pool;
        }
        if (spared)
            pthread_mutex_unlock(&spared->lock);
    }
    if (victim)
        runtime->next_to_evict = victim->next;
    pthread_mutex_unlock(&runtime->lock);
    return victim;
}

static bool evict_a_pool(struct ump_pool *pool)
{
    struct ump_pool *victim = lock_victim(pool->runtime, pool->device);

    if (!victim)
        return false;
    ump_log(UMP_LOG_DEBUG, "pool '%s' is evicted for pool '%s'", victim->name, pool->name);
    ump_check_open(victim);

    bool gone = !ump_device_note(pool->device, ump_room_vacate(victim, &victim->nodes)) &&
                !ump_device_note(pool->device, ump_room_vacate(victim, &victim->bitmap)) &&
                !ump_device_note(pool->device, ump_room_vacate(victim, &victim->supply));

    ump_check_close(victim);
    victim->stats.evictions += gone;
    pthread_mutex_unlock(&victim->lock);
    return gone;
}

/* The caller holds device->work. */
static int drop_scratch(struct ump_device *device)
{
    int error = device->scratch ? ump_device_drain(device, &device->main) : 0;

    if (error || !device->scratch)
        return error;
    ump_device_note(device, device->cuda->release(device->scratch));
    device->held -= device->scratch_bytes;
    device->scratch = NULL;
    device->scratch_bytes = 0;
    return 0;
}

static bool evict_scratch(struct ump_device *device)
{
    if (pthread_mutex_trylock(&device->work))
        return false;

    bool gone = device->scratch && !drop_scratch(device);

    pthread_mutex_unlock(&device->work);
    return gone;
}

static bool claim(struct ump_pool *pool, size_t bytes, bool evict)
{
    struct ump_device *device = pool->device;

    for (size_t held = device->held;; held = device->held) {
        if (held + bytes <= device->budget) {
            if (atomic_compare_exchange_weak(&device->held, &held, held + bytes))
                return true;
        } else if (!evict || bytes > device->budget ||
                   !(evict_scratch(device) || evict_a_pool(pool))) {
            return false;
        }
    }
}

static int try_hold(struct ump_pool *pool, struct ump_region *region, size_t bytes, bool evict)
{
    /* The mirror needs its old buffer and its new one side by side, for a moment. */
    size_t old = region->held, extra = region->backend->unified ? bytes - old : bytes;

    if (!claim(pool, extra, evict))
        return UMP_CUDA_NO_MEMORY;

    int error = ump_device_note(pool->device, region->backend->hold(region, bytes));

    pool->device->held -= error ? extra : old + extra - bytes;
    if (error == UMP_CUDA_NO_MEMORY)
        measure(pool);
    return error;
}

/* A pool that has grown once is likely to again, so it gets a quarter more if that is to spare. */
static int grow_buffer(struct ump_pool *pool, struct ump_region *region, size_t cost, bool evict)
{
    size_t ample = ump_room_cost(ump_min(region->held + region->held / 4, region->bytes));
    int error = region->held ? ump_hazards_wait(pool, UMP_WRITE) : 0;

    if (error)
        return error;
    if (!region->device_current)
        ump_room_drop(region);
    if (ample > cost && !try_hold(pool, region, ample, false))
        return 0;
    if (region->held && !try_hold(pool, region, cost, false))
        return 0;
    error = ump_room_vacate(pool, region);
    if (error)
        return error;
    error = try_hold(pool, region, cost, evict);
    /* If another process took memory, the budget has just shrunk, and evicting may now help. */
    return error == UMP_CUDA_NO_MEMORY ? try_hold(pool, region, cost, evict) : error;
}

int ump_room_hold(struct ump_pool *pool, struct ump_region *region, size_t bytes, bool evict)
{
    if (bytes <= region->held)
        return 0;
    ump_room_budget(pool, true);
    return region->backend->unified ? try_hold(pool, region, ump_room_cost(bytes), evict)
                                    : grow_buffer(pool, region, ump_room_cost(bytes), evict);
}

int ump_room_scratch(struct ump_pool *pool, size_t bytes)
{
    struct ump_device *device = pool->device;
    size_t cost = ump_room_cost(bytes);
    void *buffer;

    if (bytes > device->scratch_bytes / 2)
        device->scratch_user = pool;
    if (bytes <= device->scratch_bytes)
        return 0;

    int error = drop_scratch(device);

    if (error)
        return error;
    ump_room_budget(pool, true);
    if (!claim(pool, cost, true))
        return UMP_CUDA_NO_MEMORY;
    error = ump_device_note(device, device->cuda->alloc_device(&buffer, cost));
    if (error) {
        device->held -= cost;
        return error;
    }
    device->scratch = buffer;
    device->scratch_bytes = cost;
    return 0;
}

void ump_room_trim_scratch(struct ump_pool *pool, size_t most)
{
    struct ump_device *device = pool->device;

    if (device->scratch_user != pool)
        return;
    pthread_mutex_lock(&device->work);
    if (device->scratch_bytes > most)
        drop_scratch(device);
    pthread_mutex_unlock(&device->work);
}
