/* An algorithm sees the lists as they are, whoever changed them since the order was made. */
#include "tests/launch/mistakes.h"

#include <string.h>

#define NODES 300
#define ALL (NODES * (NODES + 1) / 2)

struct scene {
    struct ump_pool *pool;
    struct ump_list list;
    struct ump_order *order;
    struct ump_field id;
};

/* Each node's id is its ref. */
static void open_scene(struct scene *s, struct ump_pool_config config, struct ump_field id)
{
    *s = (struct scene){ .pool = pool_open(config, "nodes"), .id = id };
    for (ump_ref ref = 1; ref <= NODES; ref++) {
        *(uint32_t *)(void *)(UMP_AT(char, s->pool, must_alloc(s->pool)) + id.offset) = ref;
        assert_ok(ump_list_append(s->pool, &s->list, ref));
    }
    assert_ok(ump_order_create(UMP_ONE_LIST(s->pool, &s->list), &s->order));
}

#define OPEN_SCENE(s, type) \
    open_scene(s, (struct ump_pool_config)UMP_POOL_CONFIG(type, next), UMP_FIELD(type, id))

static uint32_t total(const struct scene *s)
{
    uint32_t sum = 0;

    assert_ok(ump_reduce(s->order, UMP_SUM, s->id, &sum, sizeof sum));
    return sum;
}

CASE(changes_by_the_host)
{
    struct scene s;
    struct leaf copy;

    OPEN_SCENE(&s, struct leaf);
    assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
    assert_ok(ump_list_remove(s.pool, &s.list, 10));
    assert_int_equal(ump_order_nth(s.order, 9), 10); /* the last ranking */
    assert_int_equal(total(&s), ALL - 10);
    assert_int_equal(ump_order_nth(s.order, 9), 11);
    UMP_AT(struct leaf, s.pool, 19)->next = 21;
    assert_int_equal(total(&s), ALL - 30);
    s.list.head = 2;
    assert_int_equal(total(&s), ALL - 31);
    assert_ok(ump_node_read(s.pool, 29, &copy));
    copy.next = 31;
    assert_ok(ump_node_write(s.pool, 29, &copy));
    assert_int_equal(total(&s), ALL - 61);
    assert_ok(ump_free(s.pool, 40));
    assert_refused(ump_order_reverse(s.order), UMP_ERR_CORRUPT, "'nodes'", "40");
    UMP_AT(struct leaf, s.pool, 39)->next = 41;
    assert_int_equal(total(&s), ALL - 101);
    ump_order_destroy(s.order);
}

static void check_map(struct scene *s, ump_status (*cut)(struct ump_pool *, struct shortcut))
{
    assert_ok(cut(s->pool, (struct shortcut){ 0 }));
    assert_int_equal(total(s), ALL);
    assert_ok(cut(s->pool, (struct shortcut){ 0 }));

    const struct ump_stats before = stats_of(s->pool);
    /* Only closed pages show that no kept pointer has written a link. Otherwise it compares. */
    const bool trusts = !strcmp(before.backend, "mirror") && !strcmp(before.policy, "resident");

    assert_int_equal(total(s), ALL);
    assert_in_range(stats_of(s->pool).launches - before.launches, 1,
                    trusts ? 1 : 2); /* no ranking */
    assert_ok(cut(s->pool, (struct shortcut){ 99, 101 }));
    assert_ok(cut(s->pool, (struct shortcut){ 0 }));
    assert_int_equal(total(s), ALL - 100);
    assert_ok(cut(s->pool, (struct shortcut){ NODES - 1, UMP_NIL }));
    assert_int_equal(total(s), ALL - 100 - NODES);
    ump_order_destroy(s->order);
}

CASE(changes_by_maps)
{
    struct scene s;

    OPEN_SCENE(&s, struct leaf);
    check_map(&s, cut_by_map);
    OPEN_SCENE(&s, struct bead);
    check_map(&s, cut_beads);
    OPEN_SCENE(&s, struct bead_pair);
    check_map(&s, cut_pairs);
}

CASE(changes_by_other_kernels_and_orders)
{
    struct ump_order *other;
    struct scene s;
    uint32_t ids[NODES];

    OPEN_SCENE(&s, struct leaf);
    assert_ok(cut_by_each(UMP_USES(UMP_UPDATES(s.pool)), (struct shortcut){ 9, 11 }));
    assert_int_equal(total(&s), ALL - 10);
    assert_ok(cut_by_each(UMP_USES(UMP_READS(s.pool)), (struct shortcut){ 19, 21 }));
    assert_int_equal(total(&s), ALL - 30);
    assert_ok(ump_order_create(UMP_ONE_LIST(s.pool, &s.list), &other));
    assert_ok(ump_order_reverse(other));
    ump_order_destroy(other);
    assert_ok(ump_list_push(s.pool, &s.list, 10));

    const struct ump_column column = UMP_HOST_COLUMN(struct leaf, id, ids);

    assert_refused(ump_to_arrays(s.order, &column, 1, NODES - 2, NULL), UMP_ERR_INVALID, "'nodes'",
                   "cannot hold 299 nodes");
    assert_ok(ump_to_arrays(s.order, &column, 1, NODES, NULL));
    assert_int_equal(ids[0], 10);
    assert_int_equal(ids[1], NODES);
    assert_int_equal(ump_list_pop(s.pool, &s.list), 10);
    assert_refused(ump_from_arrays(s.order, &column, 1, NODES, NULL), UMP_ERR_STALE, "'nodes'",
                   "since these arrays were gathered");
    assert_int_equal(total(&s), ALL - 30);

    const struct ump_column twice[] = { column, UMP_HOST_COLUMN(struct leaf, u32, ids + 5) };

    assert_refused(ump_to_arrays(s.order, twice, 2, NODES, NULL), UMP_ERR_INVALID, "'nodes'",
                   "overlap");
    ump_order_destroy(s.order);
}

CASE(a_change_by_a_launch_along_the_order_itself)
{
    struct scene s;

    OPEN_SCENE(&s, struct leaf);
    assert_ok(cut_along(s.order, UMP_USES(UMP_READS(s.pool)), (struct shortcut){ 9, 11 }));
    assert_int_equal(total(&s), ALL - 10);
    ump_order_destroy(s.order);
}

CASE_FILE("staleness", ALWAYS(changes_by_the_host), ALWAYS(changes_by_maps),
          ALWAYS(a_change_by_a_launch_along_the_order_itself),
          ALWAYS(changes_by_other_kernels_and_orders))
