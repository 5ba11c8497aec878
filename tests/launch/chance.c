/* Seeded random operations on a few pools, each beside a plain array. TEST_SEED picks others. */
#include "model.h"

static void read_one(struct model *model)
{
    model_check_node(model, model_pick(model));
}

static void write_one(struct model *model)
{
    model_write(model, model_pick(model));
}

static void read_remotely(struct model *model)
{
    model_check_remotely(model, model_pick(model));
}

static void write_remotely(struct model *model)
{
    model_write_remotely(model, model_pick(model));
}

static void grow(struct model *model)
{
    model_grow(model, random_below(&model->seed, model->capacity - model->count + 1));
}

static void add_remotely(struct model *model)
{
    for (int i = 0; i < 5 && model->count < model->capacity; i++)
        model_add_remotely(model);
}

static void thin(struct model *model)
{
    model_thin(model, model->count - random_below(&model->seed, model->count / 2 + 2));
}

static void cut(struct model *model)
{
    if (random_below(&model->seed, 4))
        model_cut(model, model_pick(model));
    else
        model_reset(model);
}

static void launch_to_read(struct model *model)
{
    assert_ok(look(model->pool, 0));
}

static void sum(struct model *model)
{
    model_check_sum(model);
}

static void check_all(struct model *model)
{
    model_check(model);
}

static void wait_for_all(struct model *model)
{
    assert_ok(ump_wait());
    assert_int_equal(count_of(model->pool), model->count);
}

CASE(operations_match_an_array)
{
    static void (*const operations[])(struct model *) = {
        model_map,      model_map,      model_map, model_map, model_each,    model_each,
        launch_to_read, launch_to_read, read_one,  write_one, read_remotely, write_remotely,
        grow,           add_remotely,   thin,      cut,       sum,           check_all,
        wait_for_all,
    };
    /* The first two can be too much for the limit together. */
    struct model *models[] = {
        model_filled(setting, 9000, 14000),
        model_filled(setting, 5000, 12000),
        model_filled(setting, 0, 300),
    };
    uint64_t seed = setting->seed;

    for (int step = 0; step < 120; step++) {
        struct model *model = models[random_below(&seed, COUNT_OF(models))];

        if (model->count)
            operations[random_below(&seed, COUNT_OF(operations))](model);
        else
            grow(model);
    }
    for (size_t i = 0; i < COUNT_OF(models); i++)
        model_check(models[i]);
}

CASE_FILE("chance", ALWAYS(operations_match_an_array))
