#include "model.h"

#include <string.h>

#define SHAPE(size, align) { size, align, stir_##size##_##align },
const struct shape shapes[] = { FOR_SHAPES(SHAPE) };
const size_t shape_count = COUNT_OF(shapes);
const struct shape usual_shape = { 44, 4, stir_44_4 };

static uint32_t words_of(const struct model *model)
{
    return (uint32_t)(model->shape->size / 4);
}

struct model *model_open(const struct setting *setting, const struct shape *shape,
                         uint32_t capacity)
{
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(uint32_t);
    struct model *model = scratch(1, sizeof *model);

    config.node_size = shape->size;
    config.node_align = shape->align;
    config.max_nodes = capacity;
    *model = (struct model){
        .pool = pool_open(config, NULL),
        .shape = shape,
        .seed = setting->seed + capacity,
        .words = scratch(capacity + 1, shape->size),
        .live = scratch(capacity + 1, sizeof(bool)),
        .end = 1,
        .capacity = capacity,
    };
    assert_string_equal(stats_of(model->pool).backend, setting->backend);
    return model;
}

struct model *model_filled(const struct setting *setting, uint32_t count, uint32_t capacity)
{
    struct model *model = model_open(setting, &usual_shape, capacity);

    model_grow(model, count);
    return model;
}

uint32_t *model_node(const struct model *model, ump_ref ref)
{
    return model->words + (size_t)ref * words_of(model);
}

ump_ref model_pick(struct model *model)
{
    ump_ref ref;

    require(model->count, "the model is empty");
    do
        ref = random_below(&model->seed, model->end);
    while (!model->live[ref]);
    return ref;
}

static void adopt(struct model *model, ump_ref ref)
{
    require(ref != UMP_NIL && ref <= model->capacity, "ref %u is out of range", ref);
    require(!model->live[ref], "ref %u was given twice", ref);
    model->live[ref] = true;
    model->count++;
    if (ref >= model->end)
        model->end = ref + 1;
}

static const uint32_t *invent(struct model *model, ump_ref ref)
{
    uint32_t *node = model_node(model, ref), first = random_next(&model->seed);

    for (uint32_t i = 0; i < words_of(model); i++)
        node[i] = first + i * 0x01000193u;
    return node;
}

void model_write(struct model *model, ump_ref ref)
{
    uint32_t *node = UMP_AT(uint32_t, model->pool, ref);

    require(node, "no pointer to ref %u: %s", ref, ump_last_message());
    memcpy(node, invent(model, ref), model->shape->size);
}

void model_write_remotely(struct model *model, ump_ref ref)
{
    assert_ok(ump_node_write(model->pool, ref, invent(model, ref)));
}

void model_grow(struct model *model, uint32_t count)
{
    ump_ref *refs = scratch(count, sizeof *refs);

    assert_ok(ump_alloc_many(model->pool, count, refs));
    for (uint32_t i = 0; i < count; i++) {
        adopt(model, refs[i]);
        model_write(model, refs[i]);
    }
}

ump_ref model_add_remotely(struct model *model)
{
    ump_ref ref = must_alloc(model->pool);

    adopt(model, ref);
    model_write_remotely(model, ref);
    return ref;
}

void model_free(struct model *model, ump_ref ref)
{
    assert_ok(ump_free(model->pool, ref));
    model->live[ref] = false;
    model->count--;
}

void model_reset(struct model *model)
{
    assert_ok(ump_pool_reset(model->pool));
    memset(model->live, 0, model->end);
    model->count = 0;
}

void model_thin(struct model *model, uint32_t count)
{
    uint32_t unseen = model->count;

    for (ump_ref ref = 1; model->count > count; ref++)
        if (model->live[ref] && random_below(&model->seed, unseen--) < model->count - count)
            model_free(model, ref);
}

void model_cut(struct model *model, ump_ref ref)
{
    while (++ref < model->end)
        if (model->live[ref])
            model_free(model, ref);
}

void model_expect(struct model *model, uint32_t salt)
{
    for (ump_ref ref = 1; ref < model->end; ref++)
        if (model->live[ref])
            stir(model_node(model, ref), words_of(model), ref, salt);
}

void model_map(struct model *model)
{
    uint32_t salt = random_next(&model->seed);

    assert_ok(model->shape->stir(model->pool, salt));
    model_expect(model, salt);
}

void model_each(struct model *model)
{
    uint32_t salt = random_next(&model->seed);

    assert_ok(stir_each(UMP_USES(UMP_UPDATES(model->pool)), salt));
    model_expect(model, salt);
}

static void compare(const struct model *model, ump_ref ref, const uint32_t *node)
{
    const uint32_t *expected = model_node(model, ref);

    require(node, "no pointer to ref %u: %s", ref, ump_last_message());
    for (uint32_t i = 0; i < words_of(model); i++)
        require(node[i] == expected[i],
                "ref %u, word %u is %#x, not %#x (%u live below %u; size %zu, alignment %zu)", ref,
                i, node[i], expected[i], model->count, model->end, model->shape->size,
                model->shape->align);
}

void model_check_node(const struct model *model, ump_ref ref)
{
    compare(model, ref, UMP_AT(const uint32_t, model->pool, ref));
}

void model_check_remotely(const struct model *model, ump_ref ref)
{
    uint32_t node[MAX_WORDS];

    assert_ok(ump_node_read(model->pool, ref, node));
    compare(model, ref, node);
}

void model_check_sum(const struct model *model)
{
    const struct ump_field last = { model->shape->size - 4, UMP_UINT32 };
    double expected = 0, sum = sum_of(model->pool, last);

    for (ump_ref ref = 1; ref < model->end; ref++)
        if (model->live[ref])
            expected += model_node(model, ref)[words_of(model) - 1];
    require(sum == expected, "the sum is %.0f, not %.0f", sum, expected);
}

void model_check(const struct model *model)
{
    struct ump_view view;

    assert_int_equal(count_of(model->pool), model->count);
    assert_ok(ump_host_view(model->pool, UMP_READ, &view));
    for (ump_ref ref = 0; ref < model->end; ref++) {
        require(ump_view_live(view, ref) == model->live[ref], "ref %u has the wrong bit", ref);
        if (model->live[ref])
            compare(model, ref, UMP_VIEW_AT(const uint32_t, view, ref));
    }
}
