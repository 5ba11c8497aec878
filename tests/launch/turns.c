/* What the host may do between launches. */
#include "model.h"

#include <string.h>

/* More than one chunk of any size that the suite uses. */
#define NODES 2500

/* Enough turns for a policy that learns to change its mind. */
#define TURNS (UMP_TURNS + 2)

CASE(host_reads)
{
    struct model *model = model_filled(setting, NODES, NODES);

    for (int turn = 0; turn < TURNS; turn++) {
        model_map(model);
        model_check_node(model, model_pick(model));
        model_check(model);
    }
}

CASE(host_writes)
{
    struct model *model = model_filled(setting, NODES, NODES);

    for (int turn = 0; turn < TURNS; turn++) {
        model_map(model);
        if (turn % 2)
            model_check_node(model, NODES);
        model_write(model, model_pick(model));
    }
    for (int launch = 0; launch < 3; launch++)
        model_map(model);
    model_check(model);
}

CASE(host_writes_after_a_launch_that_only_reads)
{
    struct model *model = model_filled(setting, NODES, NODES);

    for (int turn = 0; turn < 3; turn++) {
        assert_ok(look(model->pool, 0));
        model_write(model, model_pick(model));
        assert_ok(look(model->pool, 10));
        model_check_sum(model);
    }
    model_map(model);
    assert_ok(look(model->pool, 5));
    model_check(model);
}

CASE(host_writes_through_a_view)
{
    struct model *model = model_filled(setting, NODES, NODES);
    struct ump_view view;

    model_map(model);
    assert_ok(ump_host_view(model->pool, UMP_WRITE, &view));
    *UMP_VIEW_AT(uint32_t, view, NODES) = *model_node(model, NODES) = 42;
    model_map(model);
    model_check(model);
}

CASE(growth_and_shrinking)
{
    static const uint32_t sizes[] = { 1, 40, 3000, 100, 101, 6000, 0, 500 };
    struct model *model = model_filled(setting, 1, 6000);
    const void *first = UMP_AT(const uint32_t, model->pool, 1);

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (sizes[i] > model->count)
            model_grow(model, sizes[i] - model->count);
        else
            model_cut(model, sizes[i]);
        model_map(model);
        if (i % 2)
            model_check(model);
        if (model->live[1])
            assert_ptr_equal(UMP_AT(const uint32_t, model->pool, 1), first);
    }
}

/* The host starts to page-lock and to use huge pages there. */
CASE(growth_past_two_mebibytes_while_away)
{
    struct model *model = model_open(setting, &shapes[shape_count - 1], 8400);

    model_grow(model, 8100);
    model_map(model);
    while (model->count < 8200)
        model_add_remotely(model);
    model_map(model);
    model_grow(model, 200);
    model_map(model);
    model_check(model);
}

CASE(free_and_allocate_while_away)
{
    struct model *model = model_filled(setting, NODES, NODES + 100);

    for (int turn = 0; turn < 3; turn++) {
        ump_ref freed = model_pick(model);

        model_map(model);
        model_free(model, freed);
        model_thin(model, model->count - 20);
        assert_false(ump_is_live(model->pool, freed));
        assert_int_equal(count_of(model->pool), model->count);
        model_map(model);
        for (int i = 0; i < 50; i++)
            assert_true(ump_is_live(model->pool, model_add_remotely(model)));
    }
    model_map(model);
    assert_int_equal(stats_of(model->pool).host_turns, 0);
    model_check(model);
}

CASE(single_nodes_leave_the_pool_where_it_is)
{
    struct model *model = model_filled(setting, NODES, NODES);

    for (int turn = 0; turn < 3; turn++) {
        const ump_ref refs[] = { 1, model_pick(model), NODES };
        struct ump_stats before, after;

        model_map(model);
        before = stats_of(model->pool);
        for (size_t i = 0; i < COUNT_OF(refs); i++) {
            model_check_remotely(model, refs[i]);
            model_write_remotely(model, refs[i]);
            model_check_remotely(model, refs[i]);
        }
        after = stats_of(model->pool);
        assert_int_equal(after.host_turns, 0);
        assert_true(after.on_device == before.on_device || before.on_host);
        assert_true(after.bytes_to_host - before.bytes_to_host < after.used_bytes / 10);
    }
    model_check(model);
}

CASE(a_node_written_while_both_sides_are_current)
{
    struct model *model = model_filled(setting, NODES, NODES);

    model_map(model);
    model_check(model);
    assert_ok(look(model->pool, 0));
    model_write_remotely(model, 7);
    model_check_node(model, 7);
    model_check_sum(model);
    model_map(model);
    model_check(model);
}

/* The node lies across 4 MiB, where the mirror's first page-locked piece ends. */
CASE(single_nodes_copy_to_and_from_another_pool)
{
    const size_t size = usual_shape.size;
    const ump_ref across = (ump_ref)(((size_t)4 << 20) / size);
    struct model *large = model_filled(setting, across - 100, across);
    struct model *small = model_filled(setting, 2, 2);

    model_map(large);
    model_grow(large, 100);
    model_map(small);
    assert_ok(ump_node_write(small->pool, 1, UMP_AT(const uint32_t, large->pool, across)));
    memcpy(model_node(small, 1), model_node(large, across), size);
    assert_ok(ump_node_read(small->pool, 2, UMP_AT(uint32_t, large->pool, across)));
    memcpy(model_node(large, across), model_node(small, 2), size);
    model_check_node(large, across);
    model_check(small);
}

static bool is_a_plain_mirror(const struct setting *setting)
{
    return uses_backend(setting, "mirror") && uses_policy(setting, "prefetch");
}

CASE(reset)
{
    struct model *model = model_filled(setting, NODES, NODES);

    model_map(model);
    model_reset(model);
    model_map(model);
    model_check_sum(model);
    model_check(model);

    model_grow(model, 50);
    assert_true(model->live[1] && model->live[50]);
    model_map(model);
    model_reset(model);
    model_grow(model, NODES);
    model_map(model);
    model_check(model);
}

CASE(destroy_with_work_queued)
{
    struct model *doomed = model_filled(setting, NODES, NODES);
    struct model *kept = model_filled(setting, 300, 300);

    model_map(doomed);
    model_map(kept);
    model_map(doomed);
    assert_ok(pool_close(doomed->pool));
    model_map(kept);
    model_check(kept);
}

CASE_FILE("turns", ALWAYS(host_reads), ALWAYS(host_writes),
          ALWAYS(host_writes_after_a_launch_that_only_reads), ALWAYS(host_writes_through_a_view),
          ALWAYS(growth_and_shrinking), ALWAYS(growth_past_two_mebibytes_while_away),
          ALWAYS(free_and_allocate_while_away), ALWAYS(single_nodes_leave_the_pool_where_it_is),
          ALWAYS(a_node_written_while_both_sides_are_current), ALWAYS(reset),
          ONLY_IF(is_a_plain_mirror, single_nodes_copy_to_and_from_another_pool),
          ALWAYS(destroy_with_work_queued))
