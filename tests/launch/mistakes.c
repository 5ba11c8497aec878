/* Mistakes that give a status. tests/memory/seeing.c has what ends the process. */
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

static struct scene open_scene_with(const char *check)
{
    const struct ump_pool_config sightings = UMP_POOL_CONFIG_UNLINKED(struct sighting);
    struct ump_pool_config leaves = UMP_POOL_CONFIG(struct leaf, next);

    set_option("UMPOOL_CHECK", check);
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

static struct scene open_scene(void)
{
    return open_scene_with("1");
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
                   UMP_ERR_INVALID, "slip_in_each used view 2", "no such use");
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

CASE(a_read_through_nil_and_a_host_pointer_are_named)
{
    const struct scene s = open_scene();
    void *from_libc = scratch(1, 64), *from_heap = ump_calloc(1, 64);
    const void *unreachable[] = { &s, from_libc, UMP_AT(struct leaf, s.leaves, 2) };

    assert_refused(slip_once(&s, (struct slip){ .view = 1 }), UMP_ERR_NOT_LIVE, "'leaves'",
                   "used ref 0, which is UMP_NIL");
    for (size_t i = 0; i < COUNT_OF(unreachable); i++)
        if ((uintptr_t)unreachable[i] > UINT32_MAX)
            assert_refused(
                slip_once(&s, (struct slip){ .view = 1, .ref = 1, .smuggled = unreachable[i] }),
                UMP_ERR_INVALID, "slip_in_each has the host pointer", "at byte 16");
    assert_ok(slip_once(&s, (struct slip){ .view = 1, .ref = 1, .smuggled = from_heap }));
    ump_free(from_heap);
}

static bool on_the_host(const struct setting *setting)
{
    return uses_backend(setting, "host");
}

static ump_status slip_and_wait(const struct scene *s, unsigned access, struct slip slip)
{
    assert_ok(slip_in_each(UMP_USES(UMP_UPDATES(s->sightings), UMP_USE(s->leaves, access)), slip));
    return ump_wait();
}

static void assert_leaves_intact(const struct scene *s)
{
    assert_true(sum_of(s->leaves, UMP_FIELD(struct leaf, id)) ==
                LEAVES * (LEAVES + 1) / 2.0 - FREED);
}

CASE(bad_accesses_are_named_by_default)
{
    const struct scene s = open_scene_with(NULL);

    for (unsigned access = UMP_READ; access <= UMP_READ_WRITE; access += 2) {
        assert_refused(slip_and_wait(&s, access, (struct slip){ .view = 1, .writes = true }),
                       UMP_ERR_NOT_LIVE, "'leaves'", "a write went through UMP_NIL");
        assert_ok(slip_and_wait(&s, access, (struct slip){ .view = 1 }));
        assert_int_equal(UMP_AT(const struct sighting, s.sightings, 1)->visits, 0);
        assert_refused(
            slip_and_wait(&s, access,
                          (struct slip){ .view = 1, .ref = 5, .as_a_larger_type = true }),
            UMP_ERR_INVALID, "'leaves'", "used a type of");
        assert_refused(
            slip_and_wait(&s, access, (struct slip){ .view = 1, .ref = 900, .writes = true }),
            UMP_ERR_NOT_LIVE, "'leaves'", "used ref 900");
        assert_refused(slip_and_wait(&s, access, (struct slip){ .view = 5, .ref = 1 }),
                       UMP_ERR_INVALID, "used view 5", "no such use");
        assert_leaves_intact(&s);
    }
}

/* AddressSanitizer would stop at this mistake before umpool could name it. */
static __attribute__((no_sanitize_address, noinline)) void write_unsanitized(struct leaf *leaf)
{
    leaf->id = 1;
}

CASE(bad_accesses_on_the_host_are_named)
{
    const struct scene s = open_scene_with(NULL);
    struct bead small;
    struct ump_view view;

    assert_null(UMP_AT(struct leaf, s.sightings, 1));
    assert_logged("'seen'", "but a type of");
    assert_refused(ump_node_read(s.leaves, 1, &small), UMP_ERR_INVALID, "'leaves'", "has 8");
    assert_refused(ump_node_write(s.leaves, 1, &small), UMP_ERR_INVALID, "'leaves'", "has 8");
    assert_ok(ump_host_view(s.sightings, UMP_READ_WRITE, &view));
    UMP_VIEW_AT(struct leaf, view, 1)->id = 1;
    assert_refused(ump_wait(), UMP_ERR_INVALID, "a host view", "used a type of");
    assert_ok(ump_host_view(s.leaves, UMP_READ_WRITE, &view));
    write_unsanitized(UMP_VIEW_AT(struct leaf, view, UMP_NIL));
    assert_refused(ump_wait(), UMP_ERR_NOT_LIVE, "'leaves'", "through UMP_NIL");
    assert_leaves_intact(&s);
}

/* Each way of looking comes first once, and the policies put the pool in every place. */
CASE(a_write_to_a_read_only_pool_is_kept)
{
    const struct scene s = open_scene_with(NULL);
    const struct ump_uses uses = UMP_USES(UMP_UPDATES(s.sightings), UMP_READS(s.leaves));
    struct leaf copy;

    for (uint32_t round = 1; round <= 12; round++) {
        assert_ok(slip_in_each(uses, (struct slip){ .view = 1, .ref = 42, .writes = true }));
        if (round % 4 == 0) {
            assert_int_equal(UMP_AT(const struct leaf, s.leaves, 42)->id, 42 + round);
        } else if (round % 4 == 1) {
            assert_ok(ump_node_read(s.leaves, 42, &copy));
            assert_int_equal(copy.id, 42 + round);
        } else if (round % 4 == 2) {
            assert_true(sum_of(s.leaves, UMP_FIELD(struct leaf, id)) ==
                        LEAVES * (LEAVES + 1) / 2.0 - FREED + round);
        } else {
            assert_ok(cut_by_map(s.leaves, (struct shortcut){ 0 }));
        }
    }
}

CASE_FILE("mistakes", ONLY_IF(checkable, a_ref_that_is_not_live_is_named),
          ONLY_IF(checkable, a_pool_that_is_not_declared_is_named),
          ONLY_IF(on_the_mirror, a_write_to_a_read_only_pool_is_named),
          ONLY_IF(checkable, a_launch_along_an_order_is_checked),
          ONLY_IF(on_the_host, a_read_through_nil_and_a_host_pointer_are_named),
          ALWAYS(bad_accesses_are_named_by_default), ALWAYS(bad_accesses_on_the_host_are_named),
          ALWAYS(a_write_to_a_read_only_pool_is_kept))
