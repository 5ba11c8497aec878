/*
 * A pool of more than 2^31 nodes and 8 GiB. The tests run in order, on one pool. Ranking the whole
 * of it takes 18 GiB more; a pattern to skip, such as '*whole*', leaves that out.
 */
#include "huge.h"

#include "tests/support/check.h"

#include <stdio.h>

#define HALF ((ump_ref)1 << 31)
#define ABOVE (1u << 20)
#define NODES (HALF + ABOVE)
#define AT_A_TIME 4096

static struct ump_pool *pool;

static ump_ref link_of(ump_ref ref)
{
    struct bead bead;

    assert_ok(ump_node_read(pool, ref, &bead));
    return bead.next;
}

static uint64_t count_nodes(void)
{
    uint64_t count;

    assert_ok(ump_pool_count(pool, &count));
    return count;
}

static uint64_t sum_links(void)
{
    double sum;

    assert_ok(ump_sum(pool, UMP_FIELD(struct bead, next), &sum));
    return (uint64_t)sum;
}

static void string(int32_t step)
{
    assert_ok(string_beads(UMP_USES(UMP_UPDATES(pool)), (struct stringing){ step, NODES }));
}

CASE(the_limit_is_a_pool_and_one_more_is_not)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct bead, next);
    ump_ref ref;

    config.max_nodes = UMP_MAX_NODES + (uint64_t)1;
    assert_status(ump_pool_create(&config, &pool), UMP_ERR_INVALID);
    config.max_nodes = UMP_MAX_NODES;
    assert_ok(ump_pool_create(&config, &pool));
    assert_status(ump_alloc_many(pool, UMP_MAX_NODES + (size_t)1, &ref), UMP_ERR_FULL);
}

CASE(allocate)
{
    ump_ref refs[AT_A_TIME];

    for (ump_ref done = 0; done < HALF; done += AT_A_TIME) {
        assert_ok(ump_alloc_many(pool, AT_A_TIME, refs));
        assert_int_equal(refs[AT_A_TIME - 1], done + AT_A_TIME);
    }
    for (ump_ref ref = HALF + 1; ref <= NODES; ref++)
        assert_int_equal(ump_alloc(pool), ref);
    assert_int_equal(count_nodes(), NODES);
}

CASE(link_by_a_for_each)
{
    string(-1);
    assert_int_equal(link_of(1), UMP_NIL);
    assert_int_equal(link_of(HALF), HALF - 1);
    assert_int_equal(link_of(NODES), NODES - 1);
}

CASE(rank_the_whole_list)
{
    static const uint32_t ranks[] = {
        0, 1, ABOVE, 123456789, HALF - 1, HALF, HALF + 77, NODES - 1
    };
    struct ump_list list = { NODES, 1 };
    struct ump_order *order;

    assert_ok(ump_order_create(UMP_ONE_LIST(pool, &list), &order));
    assert_int_equal(ump_order_length(order), NODES);
    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        assert_int_equal(ump_order_nth(order, ranks[i]), NODES - ranks[i]);
        assert_int_equal(ump_order_rank(order, NODES - ranks[i]), ranks[i]);
    }
    ump_order_destroy(order);
}

/* The links are 0 to NODES - 1, so each top byte below 128 comes 2^24 times. */
CASE(map_and_sum)
{
    assert_ok(keep_top_byte(pool, 0));
    assert_int_equal(sum_links(), ((uint64_t)128 * 129 / 2 << 24) + (uint64_t)129 * ABOVE);
}

CASE(rank_and_walk_a_list_across_the_middle)
{
    struct ump_list list = { HALF - 9, NODES };
    struct ump_order *order;
    ump_ref at = list.head;

    string(1);
    assert_ok(ump_order_create(UMP_ONE_LIST(pool, &list), &order));
    assert_int_equal(ump_order_length(order), ABOVE + 10);
    assert_int_equal(ump_order_nth(order, 10), HALF + 1);
    assert_int_equal(ump_order_rank(order, NODES), ABOVE + 9);
    ump_order_destroy(order);
    UMP_FOREACH (const struct bead, bead, pool, &list)
        assert_int_equal(bead->next, at++ == NODES ? UMP_NIL : at);
    assert_int_equal(at, NODES + 1);
}

CASE(free_and_allocate_in_kernels)
{
    assert_ok(free_odd(UMP_USES(UMP_FREES(pool)), HALF));
    assert_int_equal(count_nodes(), NODES - ABOVE / 2);
    assert_true(!ump_is_live(pool, HALF + 1) && ump_is_live(pool, HALF + 2));
    assert_ok(add_sevens(UMP_USES(UMP_ALLOCATES(pool, ABOVE / 2)), HALF + 1));
    assert_ok(ump_wait());
    assert_int_equal(count_nodes(), NODES);
    assert_int_equal(link_of(HALF + 1), 7);
    assert_int_equal(link_of(NODES - 1), 7);
}

CASE(free_on_the_host)
{
    struct ump_stats stats;

    assert_ok(ump_free(pool, HALF + 5));
    assert_status(ump_free(pool, HALF + 5), UMP_ERR_NOT_LIVE);
    assert_int_equal(ump_alloc(pool), HALF + 5);
    for (ump_ref ref = HALF; ref <= NODES; ref++)
        assert_ok(ump_free(pool, ref));
    assert_int_equal(count_nodes(), HALF - 1);
    assert_ok(ump_pool_stats(pool, &stats));
    printf("# %s back end: %lu launches, %lu of them on the CPU\n", stats.backend,
           (unsigned long)stats.launches, (unsigned long)stats.cpu_launches);
    assert_true(stats.device < 0 || !stats.cpu_launches);
    assert_ok(ump_pool_destroy(pool));
}

CASE_FILE("huge", ALWAYS(the_limit_is_a_pool_and_one_more_is_not), ALWAYS(allocate),
          ALWAYS(link_by_a_for_each), ALWAYS(rank_the_whole_list), ALWAYS(map_and_sum),
          ALWAYS(rank_and_walk_a_list_across_the_middle), ALWAYS(free_and_allocate_in_kernels),
          ALWAYS(free_on_the_host))

int main(int argc, char **argv)
{
    return run_suite(NULL, argc, argv);
}
