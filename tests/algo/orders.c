/* Ranking, launches along an order, and damaged lists. */
#include "forest.h"

#include <stdio.h>

static void check_ranks(struct forest *forest)
{
    const struct forest_shape *shape = &forest->shape;
    const struct ump_stats before = stats_of(forest->leaves);
    struct ump_order *order = forest_order(forest);

    forest_check_order(forest, order);
    for (uint32_t i = shape->nodes; i < shape->nodes + shape->strays + shape->holes; i++)
        assert_int_equal(ump_order_rank(order, forest->nth[i]), UMP_NO_RANK);
    assert_int_equal(ump_order_rank(order, UMP_NIL), UMP_NO_RANK);
    assert_int_equal(ump_order_rank(order, UINT32_MAX), UMP_NO_RANK);
    assert_int_equal(stats_of(forest->leaves).launches, before.launches + 1);
    ump_order_destroy(order);
    forest_check_links(forest);
}

CASE(match_a_walk_of_the_lists)
{
    forest_each(setting, check_ranks);
}

static bool keeps_pools_on_the_gpu(const struct setting *setting)
{
    return !uses_backend(setting, "host") && uses_policy(setting, "resident") && !setting->limited;
}

CASE(of_a_large_pool_bring_nothing_home)
{
    struct forest forest = forest_plant(
        setting, (struct forest_shape){ 150000, 3, .holes = 999, .strays = 999, .one_long = true });
    struct ump_order *order = forest_order(&forest);

    forest_check_order(&forest, order);
    assert_int_equal(stats_of(forest.leaves).bytes_to_host, 0);
    assert_int_equal(stats_of(forest.leaves).cpu_launches, 0);
    ump_order_destroy(order);
}

static void check_sightings(struct forest *forest)
{
    const uint32_t length = forest->shape.nodes;
    const uint32_t slots = length + forest->shape.strays + forest->shape.holes;
    struct ump_pool *seen =
        pool_open((struct ump_pool_config)UMP_POOL_CONFIG_UNLINKED(struct sighting), "seen");
    struct ump_order *order = forest_order(forest);

    for (uint32_t i = 0; i < slots; i++)
        *UMP_AT(struct sighting, seen, must_alloc(seen)) = (struct sighting){ 0 };
    assert_ok(sight(order, UMP_USES(UMP_READS(forest->leaves), UMP_UPDATES(seen)), 0));
    ump_order_destroy(order);
    for (uint32_t list = 0; list < forest->list_count; list++) {
        const uint32_t start = forest->starts[list], end = forest->starts[list + 1];

        for (uint32_t rank = start; rank < end; rank++) {
            const struct sighting expected = { 1,
                                               rank,
                                               list,
                                               rank - start,
                                               rank > start ? forest->nth[rank - 1] : UMP_NIL,
                                               rank + 1 < end ? forest->nth[rank + 1] : UMP_NIL,
                                               forest->nth[length - 1 - rank] };

            assert_memory_equal(UMP_AT(const struct sighting, seen, forest->nth[rank]), &expected,
                                sizeof expected);
        }
    }
    assert_true(sum_of(seen, UMP_FIELD(struct sighting, visits)) == length);
    assert_ok(pool_close(seen));
}

CASE(tell_a_launch_where_each_node_stands)
{
    forest_each(setting, check_sightings);
}

static struct leaf *leaf_at(const struct forest *forest, uint32_t rank)
{
    return UMP_AT(struct leaf, forest->leaves, forest->nth[rank]);
}

static void expect_damage(const struct forest *forest, const char *format, ump_ref a, ump_ref b)
{
    struct ump_order *order;
    char cause[80];

    snprintf(cause, sizeof cause, format, a, b);
    assert_ok(leave_alone(UMP_USES(UMP_UPDATES(forest->leaves)), 0));
    assert_refused(ump_order_create(forest->lists, &order), UMP_ERR_CORRUPT, "leaves", cause);
    assert_null(order);
}

/* Then mends it, so that the last check shows that no refusal changed the pool. */
static void expect_bad_link(const struct forest *forest, uint32_t rank, ump_ref to,
                            const char *format)
{
    const ump_ref good = leaf_at(forest, rank)->next;

    leaf_at(forest, rank)->next = to;
    expect_damage(forest, format, forest->nth[rank], to);
    leaf_at(forest, rank)->next = good;
}

CASE(name_a_node_at_fault)
{
    const bool odd = setting->index % 2;
    struct forest forest = forest_plant(
        setting, (struct forest_shape){ 900, odd ? 3 : 1, .holes = 40, .strays = 9,
                                        .in_slot_order = setting->index % 4 == 0, .owned = odd });
    const ump_ref hole = forest.nth[920], head = forest.nth[0];

    expect_bad_link(&forest, 100, hole, "ref %u links to ref %u, which is free");
    expect_bad_link(&forest, 101, UINT32_MAX, "ref %u links to ref %u, which is out of range");
    expect_bad_link(&forest, 102, 5000, "ref %u links to ref %u, which is free");
    expect_bad_link(&forest, 103, forest.nth[103], "cycle: ref %u links back to ref %u");
    expect_bad_link(&forest, 104, forest.nth[101], "cycle: ref %u links back to ref %u");
    expect_bad_link(&forest, 200, head, "cycle: ref %u links back to ref %u");

    forest_list(&forest, odd)->head = hole;
    expect_damage(&forest, "list %u is ref %u, which is free", odd, hole);
    forest_list(&forest, odd)->head = head;
    if (odd) {
        leaf_at(&forest, 899)->next = forest.nth[7];
        expect_damage(&forest, "and %u share a tail from ref %u", 3, forest.nth[7]);
        leaf_at(&forest, 899)->next = UMP_NIL;
    }
    check_ranks(&forest);
}

CASE(follow_their_lists_when_updated)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ 300, 1, .holes = 5000 });
    struct ump_order *order = forest_order(&forest);
    struct ump_list *list = forest_list(&forest, 0);

    for (uint32_t rank = 300; rank < 5300; rank++)
        assert_ok(
            ump_list_append(forest.leaves, list, forest.nth[rank] = must_alloc(forest.leaves)));
    forest.starts[1] = 5300;
    assert_ok(ump_order_update(order));
    assert_ok(number(order, UMP_USES(UMP_UPDATES(forest.leaves)), 7));
    forest_check_order(&forest, order);
    assert_int_equal(leaf_at(&forest, 5299)->u32, 5306);

    leaf_at(&forest, 5299)->next = list->head;
    assert_refused(ump_order_update(order), UMP_ERR_CORRUPT, "leaves", "cycle");
    assert_int_equal(ump_order_length(order), 0);
    assert_refused(number(order, UMP_USES(UMP_UPDATES(forest.leaves)), 0), UMP_ERR_CORRUPT,
                   "leaves", "cycle");
    assert_status(ump_wait(), UMP_ERR_CORRUPT);
    ump_order_destroy(order);
}

CASE(that_reach_past_the_pool_are_refused)
{
    struct forest forest =
        forest_plant(setting, (struct forest_shape){ 900, 1, .in_slot_order = true });
    struct ump_order *order = forest_order(&forest);

    for (uint32_t rank = 500; rank < 900; rank++)
        assert_ok(ump_free(forest.leaves, forest.nth[rank]));
    assert_refused(number(order, UMP_USES(UMP_UPDATES(forest.leaves)), 0), UMP_ERR_CORRUPT,
                   "leaves", "501");
    assert_ok(ump_pool_reset(forest.leaves));
    assert_refused(number(order, UMP_USES(UMP_UPDATES(forest.leaves)), 0), UMP_ERR_CORRUPT,
                   "leaves", "ref 1");
    assert_status(ump_wait(), UMP_ERR_CORRUPT);
    forest_fell(&forest);
    ump_order_destroy(order);
}

CASE(refuse_bad_arguments)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ 9, 2, .owned = true });
    struct ump_order *order = forest_order(&forest), *other;
    struct ump_lists outside = forest.lists;
    struct ump_list list = UMP_LIST_INIT;

    outside.offset = sizeof(struct trunk) - sizeof(ump_ref);
    assert_refused(ump_order_create(outside, &other), UMP_ERR_INVALID, "trunks", "outside");
    assert_refused(ump_order_create(UMP_ONE_LIST(forest.trunks, &list), &other), UMP_ERR_INVALID,
                   "trunks", "no link");
    assert_refused(ump_order_create(UMP_ONE_LIST(forest.leaves, NULL), &other), UMP_ERR_INVALID,
                   "ump_order_create", "NULL");
    assert_refused(ump_order_update(NULL), UMP_ERR_INVALID, "ump_order_update", "NULL");
    assert_refused(number(order, UMP_USES(UMP_UPDATES(forest.trunks)), 0), UMP_ERR_INVALID,
                   "leaves", "first use");
    assert_refused(number(order, UMP_USES(UMP_READS(forest.leaves)), 0), UMP_ERR_INVALID, "leaves",
                   "const");
    assert_status(ump_wait(), UMP_ERR_INVALID);
    ump_order_destroy(order);
}

CASE_FILE("orders", ALWAYS(match_a_walk_of_the_lists),
          ONLY_IF(keeps_pools_on_the_gpu, of_a_large_pool_bring_nothing_home),
          ALWAYS(tell_a_launch_where_each_node_stands), ALWAYS(name_a_node_at_fault),
          ALWAYS(follow_their_lists_when_updated), ALWAYS(that_reach_past_the_pool_are_refused),
          ALWAYS(refuse_bad_arguments))
