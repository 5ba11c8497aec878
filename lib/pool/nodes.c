/* The host's calls for allocating nodes and reaching them. */
#include "pool/acquire.h"

#include "pool/accesses.h"
#include "pool/check.h"
#include "pool/loss.h"
#include "pool/supply.h"
#include <inttypes.h>

ump_status ump_not_live(struct ump_pool *pool, const char *action, ump_ref ref)
{
    const char *cause = ref == UMP_NIL                ? "it is UMP_NIL"
                        : ref > pool->slots.max_nodes ? "it is out of range"
                                                      : "it was freed already, or never allocated";

    return ump_pool_fail(pool, UMP_ERR_NOT_LIVE, "cannot %s ref %" PRIu32 ", which is not live: %s",
                         action, ref, cause);
}

static ump_status fail_full(struct ump_pool *pool, size_t wanted)
{
    return ump_pool_fail(pool, UMP_ERR_FULL,
                         "it is full: no room for %zu more in %" PRIu32 " nodes; %s", wanted,
                         pool->slots.max_nodes,
                         pool->sized_by_user ? "raise max_nodes in its config"
                                             : "set max_nodes in its config, or UMPOOL_RESERVE");
}

static inline bool can_change_slots(struct ump_pool *pool)
{
    return pool &&
           atomic_load_explicit(&pool->slots_open, memory_order_acquire) & UMP_SLOTS_UNWATCHED;
}

__thread uintptr_t ump_walk_cells_[UMP_WALK_CELLS_];

/* The ref in one of this thread's cells, if that walk is in this pool and has not been told. */
static ump_ref walked_ref(const struct ump_pool *pool, size_t cell)
{
    const uintptr_t node = ump_walk_cells_[cell & ~(size_t)1], value = ump_walk_cells_[cell];

    if (!ump_pool_holds(pool, (const void *)node) || value & 1)
        return UMP_NIL;
    return (ump_ref)(cell & 1 ? value / 2
                              : (node - (uintptr_t)pool->head.base) / pool->head.stride);
}

/*
 * Swaps any of the new `refs` that a walk of this thread is at for another slot, and keeps the fast
 * path from such a slot. In a full pool the walk is told instead.
 */
static void avoid_walks(struct ump_pool *pool, ump_ref *refs, size_t count)
{
    ump_ref walked[UMP_WALK_CELLS_], held[UMP_WALK_CELLS_];
    size_t holds = 0;

    for (size_t cell = 0; cell < UMP_WALK_CELLS_; cell++)
        walked[cell] = walked_ref(pool, cell);
    for (size_t i = 0; i < count; i++) {
        for (size_t cell = 0; cell < UMP_WALK_CELLS_; cell++) {
            if (walked[cell] != refs[i])
                continue;

            const ump_ref other = ump_slots_take_slow(&pool->slots);

            if (other == UMP_NIL) {
                ump_walk_cells_[cell]++;
                continue;
            }
            held[holds++] = refs[i];
            refs[i] = other;
            cell = SIZE_MAX; /* another walk may be at that one */
        }
    }
    while (holds)
        ump_slots_give(&pool->slots, held[--holds]);
    for (size_t cell = 0; cell < UMP_WALK_CELLS_; cell++)
        ump_slots_withhold(&pool->slots, walked[cell]);
}

static bool is_walked(const struct ump_pool *pool)
{
    const uintptr_t *cells = ump_walk_cells_;
    bool walked = false;

    for (size_t cell = 0; cell < UMP_WALK_CELLS_; cell += 2)
        walked |= ump_pool_holds(pool, (const void *)cells[cell]);
    return walked;
}

static void hand_out(struct ump_pool *pool, ump_ref *refs, size_t count)
{
    if (is_walked(pool))
        avoid_walks(pool, refs, count);
    for (size_t i = 0; pool->imported && i < count; i++)
        ump_supply_note_reuse(pool, refs[i], refs[i] + 1);
    ump_shadow_update(pool, refs, count);
}

/* The rare cases are out of line, so that the usual one saves no registers. */
static __attribute__((noinline)) ump_ref alloc_slowly(struct ump_pool *pool)
{
    if (pool ? ump_open_slots(pool, UMP_WRITE) : ump_null_argument_in("ump_alloc"))
        return UMP_NIL;

    ump_ref ref = ump_slots_take_slow(&pool->slots);

    if (ref == UMP_NIL)
        fail_full(pool, 1);
    else
        hand_out(pool, &ref, 1);
    return ref;
}

ump_ref ump_alloc(struct ump_pool *pool)
{
    ump_ref ref = can_change_slots(pool) ? ump_slots_take_fast(&pool->slots) : UMP_NIL;

    return ref ? ref : alloc_slowly(pool);
}

ump_status ump_alloc_many(struct ump_pool *pool, size_t count, ump_ref *refs)
{
    ump_status status =
        pool && (refs || !count) ? ump_open_slots(pool, UMP_WRITE) : ump_null_argument();

    if (status)
        return status;
    if (!ump_slots_take_many(&pool->slots, count, refs))
        return fail_full(pool, count);
    hand_out(pool, refs, count);
    return UMP_OK;
}

static __attribute__((noinline)) ump_status free_slowly(struct ump_pool *pool, ump_ref ref)
{
    if (ump_has_nothing_to_free(pool))
        return UMP_OK;

    ump_status status = pool ? ump_open_slots(pool, UMP_WRITE) : ump_null_argument_in("ump_free");

    if (status || ref == UMP_NIL)
        return status;
    if (!ump_slots_give_slow(&pool->slots, ref))
        return ump_not_live(pool, "free", ref);
    ump_shadow_update(pool, &ref, 1);
    return UMP_OK;
}

ump_status ump_node_free(struct ump_pool *pool, ump_ref ref)
{
    bool done = can_change_slots(pool) && ump_slots_give_fast(&pool->slots, ref);

    return done ? UMP_OK : free_slowly(pool, ref);
}

bool ump_is_live(struct ump_pool *pool, ump_ref ref)
{
    return pool && !ump_open_slots(pool, UMP_READ) && ump_slots_is_live(&pool->slots, ref);
}

ump_status ump_pool_count(struct ump_pool *pool, uint64_t *count)
{
    ump_status status = pool && count ? ump_open_slots(pool, UMP_READ) : ump_null_argument();

    if (!status)
        *count = ump_slots_count(&pool->slots);
    return status;
}

void *ump_at_slow_(struct ump_pool *pool, ump_ref ref, size_t size, unsigned access)
{
    if (size > pool->head.stride) {
        (void)ump_pool_fail(pool, UMP_ERR_INVALID,
                            "its nodes have %" PRIu32 " bytes, but a type of %zu is used on them",
                            pool->head.stride, size);
        return NULL;
    }
    if (ref == UMP_NIL || ump_acquire_for_host(pool, access))
        return NULL;
    if (ref > pool->slots.max_nodes ||
        (pool->runtime->platform.options.check && !ump_slots_is_live(&pool->slots, ref))) {
        ump_not_live(pool, "use", ref);
        return NULL;
    }
    if (pool->runtime->platform.options.check)
        ump_check_declared(pool, ref);
    return ump_view_at(ump_pool_view(pool, 0), ref);
}

ump_status ump_host_view(struct ump_pool *pool, unsigned access, struct ump_view *view)
{
    if (!pool || !view)
        return ump_null_argument();
    if (access < UMP_READ || access > UMP_READ_WRITE)
        return ump_pool_fail(pool, UMP_ERR_INVALID, "%d is no ump_access", (int)access);

    ump_status status = ump_acquire_for_host(pool, access);

    if (status)
        return status;
    *view = ump_pool_view(pool, ump_slots_used(&pool->slots));
    ump_accesses_watch(pool, view, access, false);
    /* It is good for nodes that are allocated later too. */
    view->limit_[0] = view->limit_[1] = pool->slots.max_nodes;
    pthread_mutex_lock(&pool->lock);
    ump_runtime_to_report(pool, true);
    pthread_mutex_unlock(&pool->lock);
    return UMP_OK;
}
