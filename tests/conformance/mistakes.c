/* What UMPOOL_CHECK reports as a status. tests/ondouble/seeing.c has what ends the process. */
#include "mistakes.h"

#define LEAVES 100
#define FREED 77

struct scene {
    struct ump_pool *sightings, *leaves;
    struct ump_list list;
};

static bool checkable(const struct setting *setting)
{
    return !uses_backend(setting, "managed");
}

static bool on_the_mirror(const struct setting *setting)
{
    return uses_backend(setting, "mirror");
}

static struct scene open_scene(void)
{
    const struct ump_pool_config sightings = UMP_POOL_CONFIG_UNLINKED(struct sighting);
    struct ump_pool_config leaves = UMP_POOL_CONFIG(struct leaf, next);

    set_option("UMPOOL_CHECK", "1");
    leaves.max_nodes = 1000;

    struct scene s = { pool_open(sightings, "seen"), pool_open(leaves, "leaves"), UMP_LIST_INIT };

    must_alloc(s.sightings);
    for (ump_ref ref = 1; ref <= LEAVES; ref++) {
        *UMP_AT(struct leaf, s.leaves, must_alloc(s.leaves)) = (struct leaf){ .id = ref };
        if (ref != FREED)
            assert_ok(ump_list_append(s.leaves, &s.list, ref));
    }
    assert_ok(ump_free(s.leaves, FREED));
    return s;
}

/* The launch and the next wait must agree. */
static ump_status slip_once(const struct scene *s, struct slip slip)
{
    const ump_status status =
        slip_in_each(UMP_USES(UMP_UPDATES(s->sightings), UMP_READS(s->leaves)), slip);

    assert_status(ump_wait(), status);
    return status;
}

CASE(a_ref_that_is_not_live_is_named)
{
    const struct scene s = open_scene();

    assert_refused(slip_once(&s, (struct slip){ .view = 1, .ref = FREED }), UMP_ERR_NOT_LIVE,
                   "'leaves'", "slip_in_each used ref 77, which is not live");
    assert_refused(slip_once(&s, (struct slip){ .view = 1, .ref = 4000000000 }), UMP_ERR_NOT_LIVE,
                   "'leaves'", "slip_in_each used ref 4000000000, which is out of range");
    assert_ok(slip_once(&s, (struct slip){ .view = 1, .ref = 78 }));
    assert_int_equal(UMP_AT(const struct sighting, s.sightings, 1)->visits, 78);
}

CASE(a_pool_that_is_not_declared_is_named)
{
    const struct scene s = open_scene();
    struct ump_view view;

    assert_refused(slip_once(&s, (struct slip){ .view = 2, .ref = 5, .writes = true }),
                   UMP_ERR_INVALID, "slip_in_each used ref 5 of view 2", "no such use");
    assert_ok(ump_host_view(s.leaves, UMP_READ, &view));

    const void *contraband[] = { s.leaves, view.base };

    for (size_t i = 0; i < COUNT_OF(contraband); i++) {
        const struct slip slip = { .smuggled = contraband[i] };

        assert_refused(slip_in_each(UMP_USES(UMP_UPDATES(s.sightings)), slip), UMP_ERR_INVALID,
                       "'leaves'", "slip_in_each has it in its arguments");
        assert_status(ump_wait(), UMP_ERR_INVALID);
    }
}

CASE(a_write_to_a_read_only_pool_is_named)
{
    const struct scene s = open_scene();

    assert_refused(slip_once(&s, (struct slip){ .view = 1, .ref = 42, .writes = true }),
                   UMP_ERR_INVALID, "'leaves'", "slip_in_each wrote to ref 42");
}

CASE(a_launch_along_an_order_is_checked)
{
    struct scene s = open_scene();
    struct ump_order *order;

    assert_ok(ump_order_create(UMP_ONE_LIST(s.leaves, &s.list), &order));
    assert_refused(
        slip_along(order, UMP_USES(UMP_UPDATES(s.leaves)), (struct slip){ .ref = FREED }),
        UMP_ERR_NOT_LIVE, "'leaves'", "slip_along used ref 77");
    assert_status(ump_wait(), UMP_ERR_NOT_LIVE);
    assert_refused(slip_along(order, UMP_USES(UMP_UPDATES(s.leaves)),
                              (struct slip){ .smuggled = s.sightings }),
                   UMP_ERR_INVALID, "'seen'", "slip_along has it in its arguments");
    assert_status(ump_wait(), UMP_ERR_INVALID);
    ump_order_destroy(order);
}

CASE(an_order_of_a_changed_list_is_named)
{
    struct scene s = open_scene();
    struct ump_order *order;

    assert_ok(ump_order_create(UMP_ONE_LIST(s.leaves, &s.list), &order));
    assert_ok(ump_list_remove(s.leaves, &s.list, 10));
    assert_refused(slip_along(order, UMP_USES(UMP_UPDATES(s.leaves)), (struct slip){ .ref = 1 }),
                   UMP_ERR_STALE, "'leaves': slip_along", "ref 9 has been freed or relinked");
    assert_status(ump_wait(), UMP_ERR_STALE);
    assert_int_equal(ump_order_nth(order, 8), UMP_NIL);
    assert_logged("'leaves': a look-up", "ref 9 has been freed or relinked");
    assert_ok(ump_order_update(order));
    UMP_AT(struct leaf, s.leaves, 1)->id++;
    assert_int_equal(ump_order_nth(order, 50), 52);
    assert_int_equal(ump_order_rank(order, LEAVES), LEAVES - 3);
    ump_order_destroy(order);
}

CASE_FILE("mistakes", ONLY_IF(checkable, a_ref_that_is_not_live_is_named),
          ONLY_IF(checkable, a_pool_that_is_not_declared_is_named),
          ONLY_IF(on_the_mirror, a_write_to_a_read_only_pool_is_named),
          ONLY_IF(checkable, a_launch_along_an_order_is_checked),
          ONLY_IF(checkable, an_order_of_a_changed_list_is_named))
