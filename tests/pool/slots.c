/* Allocating and freeing, on one thread and on several. */
#include "api.h"
#include "tests/support/random.h"
#include "tests/support/threads.h"

#include <string.h>

#define SLOTS 20000

struct shared {
    struct ump_pool *pool;
    uint32_t capacity, taken;
    uint8_t held[SLOTS + 1];
};

static struct shared *open_shared(uint32_t capacity)
{
    static struct shared shared;

    memset(&shared, 0, sizeof shared);
    shared.pool = open_cells(capacity, false);
    shared.capacity = capacity;
    return &shared;
}

/* False if the ref is none of the pool's, or someone holds it already. */
static bool hold(struct shared *shared, ump_ref ref)
{
    __atomic_add_fetch(&shared->taken, 1, __ATOMIC_RELAXED);
    return ref != UMP_NIL && ref <= shared->capacity &&
           !__atomic_exchange_n(&shared->held[ref], 1, __ATOMIC_RELAXED);
}

static bool let_go(struct shared *shared, ump_ref ref)
{
    __atomic_sub_fetch(&shared->taken, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&shared->held[ref], 0, __ATOMIC_RELAXED);
    return ump_free(shared->pool, ref) == UMP_OK;
}

static const char *take_the_rest(unsigned index, void *context)
{
    struct shared *shared = context;
    ump_ref ref;

    (void)index;
    while ((ref = ump_alloc(shared->pool)) != UMP_NIL)
        if (!hold(shared, ref))
            return "a slot was given twice";
    return ump_last_error() == UMP_ERR_FULL ? NULL : "the error is not UMP_ERR_FULL";
}

static void assert_all_taken(struct shared *shared)
{
    assert_logged("cells", "full");
    assert_int_equal(shared->taken, shared->capacity);
    assert_int_equal(count_of(shared->pool), shared->capacity);
}

CASE(fresh_lists_are_dense_and_in_order)
{
    const uint32_t count = 200000;
    struct ump_pool *first = open_cells(0, false), *second = open_cells(0, false);

    assert_cells_intact(first, fill_cells(first, count), count);
    assert_int_equal(stats_of(first).used_bytes, (count + 1) * sizeof(struct cell));
    assert_ptr_equal(UMP_AT(struct cell, first, 1) + count - 1, UMP_AT(struct cell, first, count));

    assert_ok(ump_pool_reset(first));
    for (ump_ref ref = 1; ref <= 5000; ref++) {
        assert_int_equal(ump_alloc(first), ref);
        assert_int_equal(ump_alloc(second), ref);
    }
}

CASE(a_new_pool_owes_nothing_to_a_destroyed_one)
{
    for (uint32_t count = 3000; count; count /= 3) {
        struct ump_pool *pool = open_cells(count, false);

        assert_cells_intact(pool, fill_cells(pool, count), count);
        assert_ok(pool_close(pool));
    }
}

CASE(freeing_writes_nothing_into_a_node)
{
    struct ump_pool *pool = open_cells(0, false);
    const struct cell *cell;
    struct cell before;

    fill_cells(pool, 3);
    cell = UMP_AT(const struct cell, pool, 2);
    before = *cell;
    assert_ok(ump_free(pool, 2));
    assert_memory_equal(cell, &before, sizeof before);
}

CASE(bulk_allocation_is_all_or_nothing)
{
    static ump_ref refs[SLOTS];
    struct shared *shared = open_shared(5000);
    struct ump_pool *pool = shared->pool;

    assert_refused(ump_alloc_many(pool, 5001, refs), UMP_ERR_FULL, "cells", "full");
    assert_refused(ump_alloc_many(pool, ((size_t)1 << 32) + 1, refs), UMP_ERR_FULL, "cells", "");
    assert_ok(ump_alloc_many(pool, 0, refs));
    assert_int_equal(count_of(pool), 0);

    assert_ok(ump_alloc_many(pool, 4900, refs));
    for (ump_ref ref = 1; ref <= 4900; ref++) {
        assert_int_equal(refs[ref - 1], ref);
        assert_true(hold(shared, ref));
        if (ref % 7 == 0)
            assert_true(let_go(shared, ref));
    }
    assert_refused(ump_alloc_many(pool, 801, refs), UMP_ERR_FULL, "cells", "full");
    for (ump_ref ref = 1; ref <= 5000; ref++)
        assert_int_equal(ump_is_live(pool, ref), shared->held[ref]);

    assert_ok(ump_alloc_many(pool, 800, refs));
    for (size_t i = 0; i < 800; i++)
        assert_true(hold(shared, refs[i]));
    assert_int_equal(count_of(pool), 5000);
}

#define HAND 500

/* Each thread holds up to HAND nodes, so a pool of THREADS * HAND is never too small. */
static const char *churn(unsigned index, void *context)
{
    struct shared *shared = context;
    ump_ref hand[HAND] = { UMP_NIL };
    uint64_t seed = index;

    for (int step = 0; step < 100000; step++) {
        const uint32_t place = random_below(&seed, HAND);
        const int64_t mark = (int64_t)index * HAND + place;
        ump_ref *ref = &hand[place];

        if (*ref != UMP_NIL) {
            if (UMP_AT(const struct cell, shared->pool, *ref)->value != mark)
                return "another thread wrote to a node";
            if (!let_go(shared, *ref))
                return "ump_free failed";
        }
        if (step % 16)
            *ref = ump_alloc(shared->pool);
        else if (ump_alloc_many(shared->pool, 1, ref) != UMP_OK)
            *ref = UMP_NIL;
        if (*ref == UMP_NIL)
            return "a pool with a free slot was called full";
        if (!hold(shared, *ref))
            return "a slot was given twice";
        UMP_AT(struct cell, shared->pool, *ref)->value = mark;
    }
    return NULL;
}

static void check_churn(uint32_t capacity)
{
    struct shared *shared = open_shared(capacity);

    run_threads(churn, shared);
    assert_int_equal(count_of(shared->pool), shared->taken);
    for (ump_ref ref = 1; ref <= capacity; ref++)
        assert_int_equal(ump_is_live(shared->pool, ref), shared->held[ref]);
}

CASE(threads_never_share_a_slot)
{
    check_churn(SLOTS);
}

CASE(threads_find_the_few_slots_of_a_tight_pool)
{
    check_churn(THREADS * HAND);
}

CASE(threads_race_to_the_last_slot)
{
    static const uint32_t capacities[] = { 1, 31, 32, 33, 2047, 2048, SLOTS };

    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        struct shared *shared = open_shared(capacities[i]);

        run_threads(take_the_rest, shared);
        assert_all_taken(shared);
    }
}

/* Leaves the thread part of the way through a run of slots, with a hole behind it. */
static const char *take_some(unsigned index, void *context)
{
    struct shared *shared = context;
    const ump_ref first = ump_alloc(shared->pool);
    bool good = hold(shared, first);

    for (unsigned i = 0; i < 1 + index * 700; i++)
        good &= hold(shared, ump_alloc(shared->pool));
    return good && let_go(shared, first) ? NULL : "a slot was refused or given twice";
}

CASE(the_last_slot_is_served_after_threads_exit)
{
    struct shared *shared = open_shared(SLOTS);

    run_threads(take_some, shared);
    run_threads(take_some, shared);
    assert_null(take_the_rest(0, shared));
    assert_all_taken(shared);
}

static const char *take_some_then_idle(unsigned index, void *context)
{
    const char *problem = take_some(index, context);

    meet_threads();
    if (index == 0 && !problem)
        problem = take_the_rest(index, context);
    meet_threads();
    return problem;
}

CASE(the_last_slot_is_served_while_threads_idle)
{
    struct shared *shared = open_shared(SLOTS);

    run_threads(take_some_then_idle, shared);
    assert_all_taken(shared);
}

static const char *free_every_ref(unsigned index, void *context)
{
    struct shared *shared = context;

    (void)index;
    for (ump_ref ref = 1; ref <= shared->capacity; ref++)
        if (ump_free(shared->pool, ref) == UMP_OK && !hold(shared, ref))
            return "a node was freed twice";
    return NULL;
}

CASE(one_of_several_racing_frees_succeeds)
{
    struct shared *shared = open_shared(SLOTS);

    fill_cells(shared->pool, SLOTS);
    run_threads(free_every_ref, shared);
    assert_int_equal(shared->taken, SLOTS);
    assert_int_equal(claim_errors(), (THREADS - 1) * SLOTS);
    assert_int_equal(count_of(shared->pool), 0);
}

/* With 1 MiB nodes, ref 4097 would be ref 1 if an offset were cut to 32 bits. */
CASE(a_ref_past_four_gibibytes)
{
    static ump_ref refs[4200];
    static struct page copy;
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct page);
    const ump_ref low = 1, high = 4097;
    struct ump_pool *pool;
    struct ump_view view;

    config.max_nodes = COUNT_OF(refs);
    pool = pool_open(config, "pages");
    assert_ok(ump_alloc_many(pool, COUNT_OF(refs), refs));
    for (ump_ref ref = 1; ref <= COUNT_OF(refs); ref++)
        if (ref != low && ref != high)
            assert_ok(ump_free(pool, ref));
    UMP_AT(struct page, pool, low)->first = 100;
    UMP_AT(struct page, pool, high)->first = 200;
    assert_int_equal(UMP_AT(char, pool, high) - UMP_AT(char, pool, low), (uint64_t)1 << 32);

    assert_ok(mark_pages(pool, 5));
    assert_ok(mark_each_page(UMP_USES(UMP_UPDATES(pool)), 2));
    assert_ok(ump_node_read(pool, high, &copy));
    assert_int_equal(copy.last, 410);
    copy.last = 1000;
    assert_ok(ump_node_write(pool, high, &copy));
    assert_true(sum_of(pool, UMP_FIELD(struct page, last)) == 1210);
    assert_ok(ump_host_view(pool, UMP_READ, &view));
    assert_int_equal(UMP_VIEW_AT(const struct page, view, high)->last, 1000);
    assert_int_equal(stats_of(pool).used_bytes, (high + 1) * sizeof(struct page));
}

CASE(the_function_behind_ump_free_can_be_called)
{
    struct ump_pool *pool = open_cells(0, false);
    const ump_ref ref = must_alloc(pool);

    assert_ok(ump_node_free(pool, ref));
    assert_false(ump_is_live(pool, ref));
}

CASE_FILE("slots", ALWAYS(the_function_behind_ump_free_can_be_called),
          ALWAYS(fresh_lists_are_dense_and_in_order),
          ALWAYS(a_new_pool_owes_nothing_to_a_destroyed_one),
          ALWAYS(freeing_writes_nothing_into_a_node), ALWAYS(bulk_allocation_is_all_or_nothing),
          ALWAYS(threads_never_share_a_slot), ALWAYS(threads_find_the_few_slots_of_a_tight_pool),
          ALWAYS(threads_race_to_the_last_slot), ALWAYS(the_last_slot_is_served_after_threads_exit),
          ALWAYS(the_last_slot_is_served_while_threads_idle),
          ALWAYS(one_of_several_racing_frees_succeeds), ALWAYS(a_ref_past_four_gibibytes))
