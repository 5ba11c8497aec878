/* The checked list calls, against arrays and on damaged lists. */
#include "tests/support/lists.h"
#include "api.h"
#include "tests/support/random.h"

#include <string.h>

#define MOST 60

struct twin {
    struct ump_list list;
    ump_ref refs[MOST];
    size_t count;
};

static void array_insert(struct twin *twin, size_t place, const ump_ref *refs, size_t count)
{
    memmove(twin->refs + place + count, twin->refs + place, (twin->count - place) * sizeof *refs);
    memcpy(twin->refs + place, refs, count * sizeof *refs);
    twin->count += count;
}

static ump_ref array_remove(struct twin *twin, size_t place)
{
    ump_ref ref;

    if (place == twin->count)
        return UMP_NIL;
    ref = twin->refs[place];
    memmove(twin->refs + place, twin->refs + place + 1, (--twin->count - place) * sizeof ref);
    return ref;
}

static ump_ref ref_before(const struct twin *twin, size_t place)
{
    return place ? twin->refs[place - 1] : UMP_NIL;
}

static void insert_one(struct ump_pool *pool, struct twin *twin, size_t place, uint32_t how)
{
    const ump_ref ref = must_alloc(pool);

    /* A new node's links are undefined, so nothing may follow them. */
    memset(UMP_AT(struct cell, pool, ref), 0xee, sizeof(struct cell));
    if (how == 0) {
        place = 0;
        assert_ok(ump_list_push(pool, &twin->list, ref));
    } else if (how == 1) {
        place = twin->count;
        assert_ok(ump_list_append(pool, &twin->list, ref));
    } else {
        assert_ok(ump_list_insert_after(pool, &twin->list, ref_before(twin, place), ref));
    }
    array_insert(twin, place, &ref, 1);
}

static void remove_one(struct ump_pool *pool, struct twin *twin, size_t place, uint32_t how)
{
    const ump_ref before = ref_before(twin, place), ref = array_remove(twin, how ? place : 0);

    if (how == 0)
        assert_int_equal(ump_list_pop(pool, &twin->list), ref);
    else if (how == 1 && ref != UMP_NIL)
        assert_ok(ump_list_remove(pool, &twin->list, ref));
    else
        assert_int_equal(ump_list_remove_after(pool, &twin->list, before), ref);
    if (ref != UMP_NIL)
        assert_int_equal(UMP_AT(const struct cell, pool, ref)->next, UMP_NIL);
    assert_ok(ump_free(pool, ref));
}

static void match_arrays(bool back_link)
{
    struct ump_pool *pool = open_cells(MOST, back_link);
    struct twin twins[2] = { 0 };
    uint64_t seed = 1;

    for (int step = 0; step < 20000; step++) {
        const uint32_t which = random_below(&seed, 2), chance = random_below(&seed, 100);
        struct twin *twin = &twins[which], *other = &twins[!which];
        const size_t place = random_below(&seed, twin->count + 1);

        if (chance < 54 && twin->count + other->count < MOST) {
            insert_one(pool, twin, place, chance % 3);
        } else if (chance < 93) {
            remove_one(pool, twin, place, chance % 3);
        } else if (chance < 99) {
            assert_ok(ump_list_splice(pool, &twin->list, ref_before(twin, place), &other->list));
            array_insert(twin, place, other->refs, other->count);
            other->count = 0;
        } else {
            assert_ok(ump_list_free(pool, &twin->list));
            twin->count = 0;
        }
        assert_list(pool, twin->list, twin->refs, twin->count);
        assert_list(pool, other->list, other->refs, other->count);
        assert_int_equal(count_of(pool), twin->count + other->count);
    }
}

CASE(singly_linked_lists_match_arrays)
{
    match_arrays(false);
}

CASE(doubly_linked_lists_match_arrays)
{
    match_arrays(true);
}

CASE(removing_a_node_that_is_not_in_the_list)
{
    for (int back_link = 0; back_link < 2; back_link++) {
        struct ump_pool *pool = open_cells(0, back_link);
        struct ump_list list = fill_cells(pool, 5), other = fill_cells(pool, 1);

        assert_refused(ump_list_remove(pool, &list, other.head), UMP_ERR_INVALID, "cells", "list");
        assert_ok(ump_list_free(pool, &other));
        assert_cells_intact(pool, list, 5);
    }
}

CASE(splicing_a_list_into_itself)
{
    struct ump_pool *pool = open_cells(0, false);
    struct ump_list list = fill_cells(pool, 5);

    assert_refused(ump_list_splice(pool, &list, 2, &list), UMP_ERR_INVALID, "cells", "");
    assert_cells_intact(pool, list, 5);
}

CASE(a_cycle)
{
    struct ump_pool *pool = open_cells(0, false);
    struct ump_list list = fill_cells(pool, 9), stray = fill_cells(pool, 1);
    uint64_t length;

    UMP_AT(struct cell, pool, 9)->next = 4;
    assert_refused(ump_list_length(pool, &list, &length), UMP_ERR_CORRUPT, "cells", "cycle");
    assert_refused(ump_list_free(pool, &list), UMP_ERR_CORRUPT, "cells", "cycle");
    assert_refused(ump_list_remove(pool, &list, stray.head), UMP_ERR_CORRUPT, "cells", "cycle");
    UMP_AT(struct cell, pool, 9)->next = UMP_NIL;
    assert_ok(ump_list_free(pool, &stray));
    assert_cells_intact(pool, list, 9);
}

CASE(a_link_to_a_free_node)
{
    struct ump_pool *pool = open_cells(0, true);
    struct ump_list list = fill_cells(pool, 9);
    uint64_t length;

    UMP_AT(struct cell, pool, 5)->next = 77;
    assert_refused(ump_list_length(pool, &list, &length), UMP_ERR_NOT_LIVE, "cells", "77");
    assert_refused(ump_list_free(pool, &list), UMP_ERR_NOT_LIVE, "cells", "77");
    assert_refused(ump_list_remove(pool, &list, 5), UMP_ERR_NOT_LIVE, "cells", "77");
    UMP_AT(struct cell, pool, 5)->next = 6;
    assert_cells_intact(pool, list, 9);
}

CASE(a_pool_without_a_link)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct cell);
    struct ump_pool *pool = pool_open(config, "loners");
    const ump_ref ref = must_alloc(pool);
    struct ump_list empty = UMP_LIST_INIT, forged = { ref, ref };

    assert_refused(ump_list_append(pool, &empty, ref), UMP_ERR_INVALID, "loners", "link");
    assert_int_equal(empty.head, UMP_NIL);
    UMP_FOREACH (const struct cell, cell, pool, &forged)
        fail();
    assert_logged("loners", "link");
}

CASE(a_predicate_gets_the_last_byte_of_its_arguments)
{
    struct ump_pool *pool = open_cells(0, false);
    struct ump_list list = fill_cells(pool, UMP_PREDICATE_ARGS_MAX);
    const struct table table = { .wanted[UMP_PREDICATE_ARGS_MAX - 1] = true };
    struct ump_order *order;
    uint32_t rank;

    assert_ok(ump_order_create(UMP_ONE_LIST(pool, &list), &order));
    assert_ok(ump_find_if(order, 0, is_in_table(table), &rank));
    assert_int_equal(rank, UMP_PREDICATE_ARGS_MAX - 1);
    ump_order_destroy(order);
}

CASE_FILE("lists", ALWAYS(a_predicate_gets_the_last_byte_of_its_arguments),
          ALWAYS(singly_linked_lists_match_arrays), ALWAYS(doubly_linked_lists_match_arrays),
          ALWAYS(removing_a_node_that_is_not_in_the_list), ALWAYS(splicing_a_list_into_itself),
          ALWAYS(a_cycle), ALWAYS(a_link_to_a_free_node), ALWAYS(a_pool_without_a_link))
