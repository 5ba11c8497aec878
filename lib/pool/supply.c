#include "pool/supply.h"

#include <inttypes.h>
#include <string.h>

/* With this many in each ring, the threads that a GPU runs at once seldom meet at a cell. */
#define MOST_RING_CELLS (1u << 16)
#define SLOTS_PER_RING_CELL 64

struct ump_supply_layout ump_supply_layout(const struct ump_pool *pool, uint32_t used,
                                           uint32_t allocs)
{
    size_t words = ump_ceil_div(used, 32) + 1, array = ump_round_up(words * sizeof(uint32_t), 256);
    size_t slots = ump_min(ump_max(used, 1) + allocs, pool->slots.max_nodes + (size_t)1);
    struct ump_supply_layout layout = { .generations = sizeof(struct ump_free_list_),
                                        .ring_cells = 1 };

    layout.snapshot = layout.generations + ump_round_up(ump_max(slots, pool->tracked_slots), 256);
    layout.counts = layout.snapshot + array;
    layout.prefix = layout.counts + array;
    while (layout.ring_cells < MOST_RING_CELLS &&
           2 * layout.ring_cells <= slots / SLOTS_PER_RING_CELL)
        layout.ring_cells *= 2;
    layout.cells = layout.prefix + ump_prefix_scratch_bytes(words);
    layout.holes = layout.cells + sizeof(uint64_t) * UMP_STRIPES_ * layout.ring_cells;
    layout.bytes = layout.holes + ump_min(used, allocs) * sizeof(ump_ref);
    if (pool->head.stride % sizeof(ump_ref)) {
        layout.chain = layout.bytes;
        layout.bytes += slots * sizeof(ump_ref);
    }
    return layout;
}

ump_status ump_supply_reserve(struct ump_pool *pool)
{
    size_t bytes = ump_supply_layout(pool, pool->slots.max_nodes + 1, UINT32_MAX).bytes;

    if (pool->supply.host || !ump_pool_add_region(pool, &pool->supply, pool->bitmap.backend, bytes))
        return UMP_OK;
    return ump_pool_fail(pool, UMP_ERR_NOMEM,
                         "cannot reserve %s of addresses for its kernels' allocations",
                         ump_size_text(bytes).text);
}

void ump_supply_report(struct ump_pool *pool)
{
    struct ump_alloc_errors_ *mishaps = (struct ump_alloc_errors_ *)pool->supply.host;

    if (!mishaps || !(mishaps->failed_allocs || mishaps->bad_frees))
        return;
    if (mishaps->failed_allocs)
        ump_remember_for_wait(ump_pool_fail(
            pool, UMP_ERR_FULL,
            "%" PRIu64 " allocations failed in kernels; declare more with UMP_ALLOCATES, or if its "
            "%" PRIu32 " nodes were all in use, raise max_nodes in its config",
            mishaps->failed_allocs, pool->slots.max_nodes));
    if (mishaps->bad_frees)
        ump_remember_for_wait(ump_pool_fail(pool, UMP_ERR_NOT_LIVE,
                                            "kernels freed %" PRIu64
                                            " refs that were not live, such as %" PRIu32,
                                            mishaps->bad_frees, mishaps->bad_ref));
    pool->stats.failed_allocations += mishaps->failed_allocs;
    *mishaps = (struct ump_alloc_errors_){ 0 };
    pool->supply.device_current = false;
}

ump_status ump_supply_track(struct ump_pool *pool, uint32_t slots)
{
    pthread_mutex_lock(&pool->lock);

    const ump_status status = ump_supply_reserve(pool);

    if (!status) {
        pool->imported = true;
        pool->tracked_slots = slots;
        pool->slots_open &= ~UMP_SLOTS_UNWATCHED;
        pool->supply.device_current = false;
        memset(ump_supply_generations(pool), 0, slots);
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}
