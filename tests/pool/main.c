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

static void run_one(const struct test_case *test_case, const struct setting *setting)
{
    fixture_begin("host");
    test_case->run(setting);
    fixture_end();
}

int main(int argc, char **argv)
{
    const struct suite suite = { .run = run_one, .tear_down = fixture_abandon };

    return run_suite(&suite, argc, argv);
}
