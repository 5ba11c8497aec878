#include "api.h"

struct ump_pool *open_cells(uint64_t max_nodes, bool back_link)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);

    config.max_nodes = max_nodes;
    if (back_link)
        config.back_link = offsetof(struct cell, previous);
    return pool_open(config, "cells");
}

struct ump_list fill_cells(struct ump_pool *pool, uint32_t count)
{
    struct ump_list list = UMP_LIST_INIT;

    while (count--) {
        const ump_ref ref = must_alloc(pool);

        *UMP_AT(struct cell, pool, ref) = (struct cell){ .value = ref };
        assert_ok(ump_list_append(pool, &list, ref));
    }
    return list;
}

void assert_cells_intact(struct ump_pool *pool, struct ump_list list, uint32_t count)
{
    uint32_t seen = 0;

    assert_int_equal(count_of(pool), count);
    assert_ok(add_to_cells(pool, 10));
    UMP_FOREACH (const struct cell, cell, pool, &list) {
        assert_int_equal(UMP_REF(cell), ++seen);
        assert_int_equal(cell->value, seen + 10);
    }
    assert_int_equal(seen, count);
    assert_int_equal(list.tail, count);
    assert_ok(add_to_cells(pool, -10));
}

static void run_one(void **state)
{
    const struct api_test *test = *state;

    fixture_begin("host");
    test->run();
    fixture_end();
}

int main(int argc, char **argv)
{
    static const struct api_test *const files[] = {
        bad_config_tests, bad_use_tests, option_tests, slot_tests,
        list_tests,       field_tests,   inline_tests,
    };
    static struct CMUnitTest units[256];
    size_t count = 0;

    select_tests(argc, argv);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        for (const struct api_test *test = files[i]; test->name; test++) {
            require(count < COUNT_OF(units), "too many tests");
            units[count++] =
                (struct CMUnitTest){ test->name, run_one, NULL, fixture_abandon, (void *)test };
        }
    return _cmocka_run_group_tests("api", units, count, NULL, NULL) != 0;
}
