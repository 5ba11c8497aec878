/* A map visits each live node once and nothing else, whatever the node's size and the holes. */
#include "model.h"

__attribute__((no_sanitize_address)) static uint32_t free_word(struct ump_view view, ump_ref ref)
{
    return *UMP_VIEW_AT(uint32_t, view, ref);
}

/*
 * A free slot has no defined contents, but it must not hold what a visit would have made of it.
 * The pool is only read between the two looks, so that the launch finds it as it was.
 */
static void map_and_check(struct model *model)
{
    const uint32_t salt = random_next(&model->seed);
    struct ump_view view;
    ump_ref end;

    assert_ok(ump_host_view(model->pool, UMP_READ, &view));
    end = view.slots < model->end ? view.slots : model->end;
    for (ump_ref ref = 0; ref < end; ref++)
        if (!model->live[ref])
            *model_node(model, ref) = stirred(free_word(view, ref), ref, 0, salt);

    assert_ok(model->shape->stir(model->pool, salt));
    model_expect(model, salt);
    model_check(model);

    assert_ok(ump_host_view(model->pool, UMP_READ, &view));
    for (ump_ref ref = 0; ref < end && ref < view.slots; ref++)
        require(model->live[ref] || free_word(view, ref) != *model_node(model, ref),
                "free slot %u of %zu bytes was visited", ref, model->shape->size);
}

/* Slot 0 is not a node, so 31 nodes fill a warp's word and 255 a block's. */
CASE(counts_at_the_edges)
{
    static const uint32_t counts[] = { 1, 30, 31, 32, 33, 254, 255, 256, 257 };

    for (size_t s = 0; s < shape_count; s++) {
        struct model *model = model_open(setting, &shapes[s], 257);

        for (size_t c = 0; c < COUNT_OF(counts); c++) {
            model_grow(model, counts[c] - model->count);
            map_and_check(model);
        }
    }
}

CASE(full_holey_sparse_single_and_empty)
{
    static const uint32_t counts[] = { 700, 450, 150, 7, 1, 0 };

    for (size_t s = 0; s < shape_count; s++) {
        struct model *model = model_open(setting, &shapes[s], counts[0]);

        model_grow(model, counts[0]);
        for (size_t c = 0; c < COUNT_OF(counts); c++) {
            model_thin(model, counts[c]);
            map_and_check(model);
        }
    }
}

/* This is slow, so each setting takes one shape. Under the limit, the pool does not fit. */
CASE(over_two_mebibytes)
{
    const struct shape *shape = &shapes[(setting->index + setting->index / 16) % shape_count];
    const uint32_t count = (uint32_t)((2 << 20) / shape->size) + 777;
    struct model *model = model_open(setting, shape, count);

    model_grow(model, count);
    model_map(model);
    model_thin(model, count / 8 * 7);
    model_map(model);
    model_check(model);
    model_thin(model, count / 100);
    map_and_check(model);
}

CASE(empty_stretches_longer_than_a_chunk)
{
    struct model *model = model_filled(setting, 8000, 8000);

    for (ump_ref ref = 1; ref < 8000; ref++)
        if (ref < 2600 || ref > 2900)
            model_free(model, ref);
    model_map(model);
    map_and_check(model);
}

CASE(a_pool_that_was_never_used)
{
    struct model *model = model_open(setting, &usual_shape, 100);

    model_map(model);
    model_each(model);
    model_check_sum(model);
    assert_int_equal(stats_of(model->pool).bytes_to_device, 0);
    model_grow(model, 3);
    map_and_check(model);
}

CASE(other_pools_are_left_alone)
{
    struct model *before = model_filled(setting, 95, 95);
    struct model *middle = model_filled(setting, 96, 96);
    struct model *after = model_filled(setting, 97, 97);

    model_map(before);
    model_map(middle);
    model_map(middle);
    model_check(middle);
    model_check(before);
    model_check(after);
    assert_int_equal(stats_of(after->pool).launches, 0);
}

CASE(runs_where_the_back_end_says)
{
    struct model *model = model_filled(setting, 100, 100);

    model_map(model);
    model_each(model);
    assert_int_equal(stats_of(model->pool).launches, 2);
    assert_int_equal(stats_of(model->pool).cpu_launches, uses_backend(setting, "host") ? 2 : 0);
    assert_string_equal(stats_of(model->pool).policy, setting->policy);
}

CASE_FILE("maps", ALWAYS(counts_at_the_edges), ALWAYS(full_holey_sparse_single_and_empty),
          ALWAYS(over_two_mebibytes), ALWAYS(empty_stretches_longer_than_a_chunk),
          ALWAYS(a_pool_that_was_never_used), ALWAYS(other_pools_are_left_alone),
          ALWAYS(runs_where_the_back_end_says))
