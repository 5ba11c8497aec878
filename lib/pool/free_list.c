/* The buffer behind a pool's allocations in kernels. */
#include "pool/pool.h"

#include <inttypes.h>
#include <string.h>

/* With this many in each ring, the threads that a GPU runs at once seldom meet at a cell. */
#define MOST_RING_CELLS (1u << 16)
#define SLOTS_PER_RING_CELL 64

struct ump_free_list_layout ump_free_list_layout(const struct ump_pool *pool, uint32_t used,
                                                 uint32_t allocs)
{
    size_t words = ump_ceil_div(used, 32) + 1, array = ump_round_up(words * sizeof(uint32_t), 256);
    size_t slots = ump_min(ump_max(used, 1) + allocs, pool->slots.max_nodes + (size_t)1);
    struct ump_free_list_layout layout = { .generations = sizeof(struct ump_free_list_),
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

ump_status ump_free_list_reserve(struct ump_pool *pool)
{
    size_t bytes = ump_free_list_layout(pool, pool->slots.max_nodes + 1, UINT32_MAX).bytes;

    if (pool->free_list.region.host ||
        ump_buffer_create(&pool->free_list, &pool->memory, bytes, "free list"))
        return UMP_OK;
    return ump_pool_fail(pool, UMP_ERR_NOMEM,
                         "cannot reserve %s of addresses for its kernels' allocations",
                         ump_size_text(bytes).text);
}

ump_status ump_free_list_report(struct ump_pool *pool)
{
    struct ump_alloc_errors_ *errors = (struct ump_alloc_errors_ *)pool->free_list.region.host;
    const ump_status status =
        errors ? ump_buffer_acquire_host(&pool->free_list, UMP_READ, ump_whole(&pool->free_list))
               : UMP_OK;

    if (status || !errors || !(errors->failed_allocs || errors->bad_frees))
        return status;
    if (errors->failed_allocs)
        ump_remember_for_wait(ump_pool_fail(
            pool, UMP_ERR_FULL,
            "%" PRIu64 " allocations failed in kernels; declare more with UMP_ALLOCATES, or if its "
            "%" PRIu32 " nodes were all in use, raise max_nodes in its config",
            errors->failed_allocs, pool->slots.max_nodes));
    if (errors->bad_frees)
        ump_remember_for_wait(ump_pool_fail(pool, UMP_ERR_NOT_LIVE,
                                            "kernels freed %" PRIu64
                                            " refs that were not live, such as %" PRIu32,
                                            errors->bad_frees, errors->bad_ref));
    pool->memory.stats.failed_allocations += errors->failed_allocs;
    *errors = (struct ump_alloc_errors_){ 0 };
    ump_buffer_host_wrote(&pool->free_list, ump_whole(&pool->free_list));
    return UMP_OK;
}

ump_status ump_free_list_track(struct ump_pool *pool, uint32_t slots)
{
    pthread_mutex_lock(&pool->memory.lock);

    const ump_status status = ump_free_list_reserve(pool);

    if (!status) {
        pool->imported = true;
        pool->tracked_slots = slots;
        pool->slots_open &= ~UMP_SLOTS_UNWATCHED;
        ump_buffer_host_wrote(&pool->free_list, ump_whole(&pool->free_list));
        memset(ump_free_list_generations(pool), 0, slots);
    }
    pthread_mutex_unlock(&pool->memory.lock);
    return status;
}
