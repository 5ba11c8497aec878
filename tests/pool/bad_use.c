/* A bad call on a good pool gets a status and a message, and changes nothing. */
#include "api.h"

#include <string.h>

#define CELLS 40

static void a_double_free(void)
{
    struct ump_pool *pool = open_cells(0, false);
    const struct ump_list list = fill_cells(pool, CELLS);
    const ump_ref ref = must_alloc(pool);

    assert_ok(ump_free(pool, ref));
    assert_refused(ump_free(pool, ref), UMP_ERR_NOT_LIVE, "cells", "41");
    assert_ok(ump_free(pool, UMP_NIL));
    assert_cells_intact(pool, list, CELLS);
}

static void refs_that_are_not_live(void)
{
    static const struct {
        ump_ref ref;
        const char *text;
    } bad[] = { { 41, "41" }, { 99, "99" }, { 101, "101" }, { UINT32_MAX, "4294967295" } };
    struct ump_pool *pool = open_cells(100, true);
    struct ump_list list = fill_cells(pool, CELLS), other = UMP_LIST_INIT;
    struct cell cell = { 0 };

    assert_ok(ump_free(pool, must_alloc(pool)));
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const ump_ref ref = bad[i].ref;

#define assert_not_live(call) assert_refused(call, UMP_ERR_NOT_LIVE, "cells", bad[i].text)
        assert_false(ump_is_live(pool, ref));
        assert_not_live(ump_free(pool, ref));
        assert_not_live(ump_node_read(pool, ref, &cell));
        assert_not_live(ump_node_write(pool, ref, &cell));
        assert_not_live(ump_list_push(pool, &list, ref));
        assert_not_live(ump_list_append(pool, &list, ref));
        assert_not_live(ump_list_insert_after(pool, &list, 1, ref));
        assert_not_live(ump_list_insert_after(pool, &other, ref, 1));
        assert_not_live(ump_list_remove(pool, &list, ref));
        assert_not_live(ump_list_splice(pool, &other, ref, &list));
        assert_int_equal(ump_list_remove_after(pool, &list, ref), UMP_NIL);
        assert_not_live(ump_last_error());
#undef assert_not_live
    }
    assert_refused(ump_node_read(pool, UMP_NIL, &cell), UMP_ERR_NOT_LIVE, "cells", "");
    assert_refused(ump_list_append(pool, &list, UMP_NIL), UMP_ERR_NOT_LIVE, "cells", "");
    assert_false(ump_is_live(pool, UMP_NIL));
    assert_int_equal(other.head, UMP_NIL);
    assert_cells_intact(pool, list, CELLS);
}

static void pointers_to_no_node(void)
{
    struct ump_pool *pool = open_cells(100, false);

    fill_cells(pool, CELLS);
    assert_null(UMP_AT(struct cell, pool, UMP_NIL));
    assert_int_equal(claim_errors(), 0);
    assert_null(UMP_AT(const struct cell, pool, 101));
    assert_refused(ump_last_error(), UMP_ERR_NOT_LIVE, "cells", "101");
    assert_null(UMP_AT(struct cell, pool, UINT32_MAX));
    assert_logged("cells", "4294967295");
}

static void checks_catch_a_pointer_to_a_free_node(void)
{
    struct ump_pool *pool;

    set_option("UMPOOL_CHECK", "1");
    pool = open_cells(0, false);
    fill_cells(pool, CELLS);
    assert_ok(ump_free(pool, 17));
    assert_null(UMP_AT(struct cell, pool, 17));
    assert_refused(ump_last_error(), UMP_ERR_NOT_LIVE, "cells", "17");
    assert_int_equal(UMP_AT(const struct cell, pool, 18)->value, 18);
}

static void a_full_pool(void)
{
    struct ump_pool *pool = open_cells(CELLS, false);
    const struct ump_list list = fill_cells(pool, CELLS);

    assert_int_equal(ump_alloc(pool), UMP_NIL);
    assert_refused(ump_last_error(), UMP_ERR_FULL, "cells", "max_nodes");
    assert_cells_intact(pool, list, CELLS);
    assert_ok(ump_free(pool, 7));
    assert_int_equal(ump_alloc(pool), 7);
}

static void a_full_reservation(void)
{
    struct ump_pool *pool;
    struct ump_list list;
    uint32_t most;

    set_option("UMPOOL_RESERVE", "2M");
    pool = open_cells(0, false);
    most = (uint32_t)stats_of(pool).max_nodes;
    assert_in_range(most, (1 << 20) / sizeof(struct cell), (2 << 20) / sizeof(struct cell));
    list = fill_cells(pool, most);
    assert_int_equal(ump_alloc(pool), UMP_NIL);
    assert_refused(ump_last_error(), UMP_ERR_FULL, "cells", "UMPOOL_RESERVE");
    assert_cells_intact(pool, list, most);
}

static void bad_launches(void)
{
    struct ump_pool *pool = open_cells(0, false);
    const struct ump_list list = fill_cells(pool, CELLS);
    const struct ump_uses none = { 0 };

    assert_refused(mark_pages(pool, 1), UMP_ERR_INVALID, "cells", "mark_pages");
    assert_refused(add_to_cells(NULL, 1), UMP_ERR_INVALID, "add_to_cells", "pool");
    assert_refused(add_to_each_cell(none, 1), UMP_ERR_INVALID, "add_to_each_cell", "pool");
    assert_refused(add_to_each_cell(UMP_USES(UMP_READS(pool)), 1), UMP_ERR_INVALID, "cells",
                   "const");
    assert_refused(add_to_each_cell(UMP_USES(UMP_UPDATES(pool), UMP_READS(NULL)), 1),
                   UMP_ERR_INVALID, "add_to_each_cell", "pool");
    assert_refused(add_to_each_cell(UMP_USES(UMP_USE(pool, UMP_SPARSE)), 1), UMP_ERR_INVALID,
                   "add_to_each_cell", "");

    /* For callers that check only the wait, it repeats the first of these, once. */
    assert_status(ump_wait(), UMP_ERR_INVALID);
    assert_non_null(strstr(ump_last_message(), "mark_pages"));
    assert_ok(ump_wait());
    assert_cells_intact(pool, list, CELLS);
}

static void a_bracket_needs_a_gpu(void)
{
    struct ump_pool *pool = open_cells(0, false);
    const struct ump_list list = fill_cells(pool, CELLS);
    struct ump_bracket bracket;

    assert_refused(ump_begin(&bracket, UMP_USES(UMP_UPDATES(pool)), NULL), UMP_ERR_UNSUPPORTED,
                   "cells", "host");
    assert_status(ump_wait(), UMP_ERR_UNSUPPORTED);
    assert_cells_intact(pool, list, CELLS);
}

static void shutdown_while_a_pool_exists(void)
{
    struct ump_pool *pool = open_cells(0, false);
    const struct ump_list list = fill_cells(pool, CELLS);

    assert_refused(ump_shutdown(), UMP_ERR_BUSY, "pool", "");
    assert_cells_intact(pool, list, CELLS);
}

static void a_silent_log_still_leaves_the_message(void)
{
    struct ump_pool *pool;

    set_option("UMPOOL_LOG", "off");
    pool = open_cells(0, false);
    assert_status(ump_free(pool, 5), UMP_ERR_NOT_LIVE);
    assert_int_equal(claim_errors(), 0);
    must_alloc(pool);
    assert_int_equal(ump_last_error(), UMP_ERR_NOT_LIVE);
    assert_non_null(strstr(ump_last_message(), "cells"));
}

const struct api_test bad_use_tests[] = {
    NAMED(a_double_free),
    NAMED(refs_that_are_not_live),
    NAMED(pointers_to_no_node),
    NAMED(checks_catch_a_pointer_to_a_free_node),
    NAMED(a_full_pool),
    NAMED(a_full_reservation),
    NAMED(bad_launches),
    NAMED(a_bracket_needs_a_gpu),
    NAMED(shutdown_while_a_pool_exists),
    NAMED(a_silent_log_still_leaves_the_message),
    { NULL, NULL },
};
