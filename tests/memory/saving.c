/* A pool that cannot be saved must not cost the last good file. */
#include "rig.h"

#include "tests/support/folder.h"

static ump_status save(struct ump_pool *pool)
{
    return ump_save("cells", &(struct ump_item)UMP_ITEM_POOL("cells", pool), 1);
}

static ump_status load(struct ump_pool *pool)
{
    return ump_load("cells", &(struct ump_item)UMP_ITEM_POOL("cells", pool), 1);
}

CASE(a_saved_pool_outlives_a_fault)
{
    keeps_no_pointers = true;

    const struct dbl_config machine = rig_machine();
    struct ump_pool *pool = open_cells("cells", "prefetch", MIB);
    struct ump_bracket bracket;

    assert_int_equal(enter_new_folder(NULL), 0);
    assert_ok(add(pool, 1));
    assert_ok(save(pool));

    assert_ok(ump_begin(&bracket, UMP_USES(UMP_UPDATES(pool)), NULL));
    assert_status(save(pool), UMP_ERR_BUSY);
    assert_ok(ump_end(&bracket));

    rig_expect_wreck();
    dbl_fault_kernel(1);
    assert_ok(add(pool, 1));
    assert_status(save(pool), UMP_ERR_LOST);
    assert_status(load(pool), UMP_ERR_LOST);
    assert_int_equal(count_files(), 1);
    assert_status(pool_close(pool), UMP_ERR_LOST);

    rig_restart(&machine);
    pool = open_empty("cells", "prefetch", 2 * MIB);
    assert_ok(load(pool));
    assert_ok(add(pool, 1));
    assert_int_equal(stats_of(pool).used_bytes, MIB);
    assert_cells(pool, 2);
    assert_int_equal(remove_folder(NULL), 0);
}

CASE_FILE("saving", ONLY_IF(on_mirror_or_managed, a_saved_pool_outlives_a_fault))
