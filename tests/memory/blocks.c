/* What a touch by the host moves, under the default policy, as the double counts it. */
#include "rig.h"

#define POOL (32 * MIB)
#define CELLS ((ump_ref)(POOL / sizeof(struct cell)))
#define BLOCK (64 * KIB)
#define BITMAP_BLOCK (4 * KIB)

static struct ump_pool *open_on_gpu(void)
{
    struct ump_pool *pool = open_cells("cells", NULL, POOL);

    assert_ok(add(pool, 1));
    start_counting();
    return pool;
}

/* After one more launch. */
static void assert_moved(struct ump_pool *pool, size_t to_host, size_t to_device)
{
    assert_ok(add(pool, 1));
    assert_ok(ump_wait());
    assert_in_range(dbl_counters().bytes_to_host, 1, to_host);
    assert_in_range(dbl_counters().bytes_to_device, 0, to_device);
    start_counting();
}

/* Even a read takes a managed page from the GPU. */
static size_t after_a_read(size_t bytes)
{
    return rig_is_managed() ? bytes : 0;
}

CASE(a_read_moves_one_block)
{
    struct ump_pool *pool = open_on_gpu();

    for (uint32_t step = 1; step <= 5; step++) {
        assert_int_equal(UMP_AT(const struct cell, pool, 9999 * step)->value, 10000 * step);
        assert_moved(pool, BLOCK, after_a_read(BLOCK));
    }
    assert_int_equal(stats_of(pool).faults_served, 0);
    assert_int_equal(stats_of(pool).host_glances, 5);
}

CASE(a_kept_pointer_moves_one_block)
{
    struct ump_pool *pool = open_on_gpu();
    volatile struct cell *kept = UMP_AT(struct cell, pool, 9999);

    assert_moved(pool, BLOCK, BLOCK);
    assert_int_equal(kept->value, 9999 + 2);
    assert_moved(pool, BLOCK, after_a_read(BLOCK));
    kept->value = 7;
    assert_moved(pool, BLOCK, BLOCK);
    assert_int_equal(kept->value, 8);
    assert_int_equal(stats_of(pool).faults_served, rig_is_managed() ? 0 : 3);
}

CASE(appending_moves_the_last_blocks)
{
    struct ump_pool *pool = open_on_gpu();
    struct ump_list list = { CELLS - 1, CELLS - 1 };

    for (int step = 0; step < 5; step++) {
        for (int i = 0; i < 100; i++) {
            const ump_ref ref = must_alloc(pool);

            UMP_AT(struct cell, pool, ref)->value = ref + 1 + (uint32_t)step;
            assert_ok(ump_list_append(pool, &list, ref));
        }
        assert_moved(pool, 2 * BLOCK, 2 * BLOCK + BITMAP_BLOCK);
    }
    assert_int_equal(stats_of(pool).faults_served, 0);
    assert_cells(pool, 6);
}

CASE(replacing_nodes_moves_their_blocks)
{
    struct ump_pool *pool = open_on_gpu();
    const size_t bitmap = CELLS / 8;

    for (ump_ref ref = 7; ref < CELLS; ref += CELLS / 10 + 1) {
        assert_ok(ump_free(pool, ref));
        assert_int_equal(must_alloc(pool), ref);
        UMP_AT(struct cell, pool, ref)->value = ref + 1;
    }
    assert_moved(pool, 10 * BLOCK, 10 * BLOCK + bitmap);
    assert_ok(ump_free(pool, 7));
    assert_int_equal(must_alloc(pool), 7);
    UMP_AT(struct cell, pool, 7)->value = 7 + 2;
    assert_moved(pool, BLOCK, BLOCK + BITMAP_BLOCK);
    assert_cells(pool, 3);
}

CASE(a_short_walk_whose_body_looks_elsewhere_moves_two_blocks)
{
    if (UNDER_ASAN)
        skip(); /* there a walk checks each step, with the whole pool at hand */

    struct ump_pool *pool = open_cells("cells", NULL, POOL);
    struct ump_list list = UMP_LIST_INIT;
    uint32_t sum = 0;

    for (ump_ref ref = 1; ref <= 3; ref++)
        assert_ok(ump_list_append(pool, &list, ref));
    assert_ok(add(pool, 1));
    start_counting();
    UMP_FOREACH (const struct cell, cell, pool, &list)
        sum += cell->value + UMP_AT(const struct cell, pool, 9999)->value;
    assert_int_equal(sum, 2 + 3 + 4 + 3 * 10000);
    assert_moved(pool, 2 * BLOCK, after_a_read(2 * BLOCK));
}

CASE(a_walk_takes_few_fetches_in_any_order)
{
    static const ump_ref strides[] = { 1, CELLS - 2, 7919 };
    struct ump_pool *pool = open_on_gpu();

    for (uint32_t i = 0; i < COUNT_OF(strides); i++) {
        for (ump_ref n = 0, at = 0; n < CELLS - 1; n++, at = (at + strides[i]) % (CELLS - 1))
            assert_int_equal(UMP_AT(const struct cell, pool, at + 1)->value, at + 2 + 2 * i);
        /* It has 512 blocks. */
        assert_in_range(count_calls(rig_is_managed() ? "prefetch host" : "copy to-host"), 1,
                        strides[i] == 7919 ? 110 : 8);
        assert_ok(poke(UMP_USES(UMP_UPDATES(pool)), 0));
        assert_ok(add(pool, 1));
        assert_ok(add(pool, 1));
        start_counting();
    }
}

CASE(auto_stops_streaming_when_the_host_only_glances)
{
    struct ump_pool *pool = open_on_gpu();

    for (int step = 0; step < 3; step++) {
        host_adds(pool, 0);
        assert_ok(add(pool, 1));
    }
    assert_string_not_equal(stats_of(pool).chosen, "prefetch");
    for (uint32_t step = 0; step < 3; step++) {
        assert_int_equal(UMP_AT(const struct cell, pool, 1)->value, 5 + step);
        assert_ok(add(pool, 1));
    }
    start_counting();
    assert_int_equal(UMP_AT(const struct cell, pool, 1)->value, 8);
    assert_moved(pool, BLOCK, after_a_read(BLOCK));
}

CASE(the_block_size_is_an_option)
{
    struct ump_system_info info;

    set_option("UMPOOL_BLOCK", "48K");
    assert_status(ump_get_system(&info), UMP_ERR_OPTION);
    assert_int_equal(count_in(ump_last_message(), "a power of two"), 1);
    set_option("UMPOOL_BLOCK", "8K");

    struct ump_pool *pool = open_on_gpu();

    assert_int_equal(UMP_AT(const struct cell, pool, 1)->value, 2);
    assert_moved(pool, 8 * KIB, 0);
}

CASE(only_a_pool_without_kept_pointers_is_queued_on_managed_memory)
{
    for (int queued = 0; queued < 2; queued++) {
        keeps_no_pointers = queued;

        struct ump_pool *pool = open_cells("cells", NULL, MIB);

        start_counting();
        assert_ok(add(pool, 1));
        assert_int_equal(dbl_counters().kernels, rig_is_managed() && !queued);
        assert_cells(pool, 1);
    }
}

CASE_FILE("blocks", ONLY_IF(on_mirror_or_managed, a_read_moves_one_block),
          ONLY_IF(on_mirror_or_managed, a_kept_pointer_moves_one_block),
          ONLY_IF(on_mirror_or_managed, appending_moves_the_last_blocks),
          ONLY_IF(on_mirror_or_managed, replacing_nodes_moves_their_blocks),
          ONLY_IF(on_mirror_or_managed, a_walk_takes_few_fetches_in_any_order),
          ONLY_IF(on_mirror_or_managed, auto_stops_streaming_when_the_host_only_glances),
          ONLY_IF(on_mirror_or_managed, a_short_walk_whose_body_looks_elsewhere_moves_two_blocks),
          ONLY_IF(on_mirror, the_block_size_is_an_option),
          ONLY_IF(on_mirror_or_managed,
                  only_a_pool_without_kept_pointers_is_queued_on_managed_memory))
