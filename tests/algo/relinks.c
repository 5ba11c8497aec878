/* Sorting, reversing, partitioning, removing and grouping, against serial versions on the model. */
#include "relinks.h"

#include <math.h>
#include <string.h>

#define KEY(member) UMP_FIELD(struct leaf, member)

static const struct leaf *leaf_of(const struct forest *forest, ump_ref ref)
{
    return UMP_AT(const struct leaf, forest->leaves, ref);
}

static uint32_t live_leaves(const struct forest *forest)
{
    return forest->shape.nodes + forest->shape.strays;
}

/* The leaves by ref. Taking the copy leaves the pool wherever its policy puts it. */
static struct leaf *copy_leaves(const struct forest *forest)
{
    struct leaf *copy = scratch(live_leaves(forest) + forest->shape.holes + 1, sizeof *copy);

    for (uint32_t i = 0; i < live_leaves(forest); i++)
        copy[forest->nth[i]] = *leaf_of(forest, forest->nth[i]);
    assert_ok(leave_alone(UMP_USES(UMP_UPDATES(forest->leaves)), 0));
    return copy;
}

/* Only the links of nodes that were in the lists may differ from the copy. */
static void check_all(const struct forest *forest, struct ump_order *order, const struct leaf *copy)
{
    forest_check_order(forest, order);
    forest_check_links(forest);
    for (uint32_t i = 0; i < live_leaves(forest); i++) {
        const struct leaf *leaf = leaf_of(forest, forest->nth[i]), *was = &copy[forest->nth[i]];
        const size_t from = i >= forest->shape.nodes   ? 0
                            : forest->shape.back_links ? offsetof(struct leaf, id)
                                                       : offsetof(struct leaf, previous);

        require(!memcmp((const char *)leaf + from, (const char *)was + from, sizeof *leaf - from),
                "ref %u has been damaged", forest->nth[i]);
    }
}

/* A long double holds every key exactly. */
static long double key_of(const struct leaf *leaf, enum ump_type type)
{
    switch (type) {
    case UMP_INT32:
        return leaf->i32;
    case UMP_UINT32:
        return leaf->u32;
    case UMP_INT64:
        return leaf->i64;
    case UMP_UINT64:
        return leaf->u64;
    case UMP_FLOAT:
        return leaf->f32;
    default:
        return leaf->f64;
    }
}

struct entry {
    long double key;
    uint32_t rank;
    ump_ref ref;
};

static int by_key_then_rank(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    if (!isnan(a->key) != !isnan(b->key))
        return isnan(a->key) ? 1 : -1;
    if (a->key < b->key || a->key > b->key)
        return a->key < b->key ? -1 : 1;
    return a->rank < b->rank ? -1 : 1;
}

static void sort_model(struct forest *forest, const struct leaf *copy, enum ump_type type,
                       enum ump_direction direction)
{
    struct entry *entries = scratch(forest->shape.nodes, sizeof *entries);

    for (uint32_t rank = 0; rank < forest->shape.nodes; rank++) {
        const long double key = key_of(&copy[forest->nth[rank]], type);

        entries[rank] =
            (struct entry){ direction == UMP_ASCENDING ? key : -key, rank, forest->nth[rank] };
    }
    for (const uint32_t *start = forest->starts; start < forest->starts + forest->list_count;
         start++)
        qsort(entries + *start, start[1] - start[0], sizeof *entries, by_key_then_rank);
    for (uint32_t rank = 0; rank < forest->shape.nodes; rank++)
        forest->nth[rank] = entries[rank].ref;
}

static void plant_extremes(const struct forest *forest)
{
    static const double reals[] = { NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1e-40, -1e-40 };
    static const int64_t wide[] = { INT64_MIN, INT64_MAX, -1, 0, 1, UINT32_MAX, INT32_MIN };
    static const int32_t narrow[] = { INT32_MIN, INT32_MAX, -1 };

    for (uint32_t i = 0; 9 * i < forest->shape.nodes; i++) {
        struct leaf *leaf = UMP_AT(struct leaf, forest->leaves, forest->nth[(size_t)9 * i]);

        leaf->f32 = (float)(leaf->f64 = reals[i % COUNT_OF(reals)]);
        leaf->u64 = (uint64_t)(leaf->i64 = wide[i % COUNT_OF(wide)]);
        leaf->u32 = (uint32_t)(leaf->i32 = narrow[i % COUNT_OF(narrow)]);
    }
}

/* Each sort starts from the order that the last one left, whose ties it must keep. */
static void check_sorts(struct forest *forest)
{
    static unsigned turn;
    const struct ump_field keys[] = { KEY(i32), KEY(f64), KEY(u32), KEY(i64), KEY(f32), KEY(u64) };

    plant_extremes(forest);

    const struct leaf *copy = copy_leaves(forest);
    struct ump_order *order = forest_order(forest);

    /* Five of the twelve kinds, so that every kind meets every shape in some setting. */
    for (unsigned i = 0; i < 5; i++, turn = (turn + 1) % 13) {
        const struct ump_field key = keys[turn % 6];
        const enum ump_direction direction = turn < 6 ? UMP_ASCENDING : UMP_DESCENDING;

        assert_ok(ump_order_sort(order, key, direction));
        sort_model(forest, copy, key.type, direction);
        if (i % 2 == 0)
            check_all(forest, order, copy);
    }
    ump_order_destroy(order);
}

CASE(sort_stably_by_any_key)
{
    forest_each(setting, check_sorts);
}

CASE(sort_a_few_nodes_of_a_large_pool)
{
    struct forest forest =
        forest_plant(setting, (struct forest_shape){ 200, 1 + setting->index % 3, .holes = 500,
                                                     .strays = 500, .back_links = true });

    check_sorts(&forest);
}

static void check_reversal(struct forest *forest)
{
    const struct leaf *copy = copy_leaves(forest);
    struct ump_order *order = forest_order(forest);

    assert_ok(ump_order_reverse(order));
    for (uint32_t list = 0; list < forest->list_count; list++)
        for (uint32_t low = forest->starts[list], high = forest->starts[list + 1];
             low + 1 < high;) {
            const ump_ref ref = forest->nth[--high];

            forest->nth[high] = forest->nth[low];
            forest->nth[low++] = ref;
        }
    check_all(forest, order, copy);
    ump_order_destroy(order);
}

CASE(reverse_each_list)
{
    forest_each(setting, check_reversal);
}

static bool is_in(const struct leaf *leaf, struct span span)
{
    return leaf->i32 >= span.low && leaf->i32 < span.high;
}

/* Appends the refs of those ranks whose answer is `wanted`, and returns the new end. */
static ump_ref *select_refs(ump_ref *to, const struct forest *forest, const struct leaf *copy,
                            const uint32_t ranks[2], struct span span, bool wanted)
{
    for (uint32_t rank = ranks[0]; rank < ranks[1]; rank++)
        if (is_in(&copy[forest->nth[rank]], span) == wanted)
            *to++ = forest->nth[rank];
    return to;
}

/* Some, none and all pass. */
static const struct span spans[] = { { -30, 40 }, { 0, 0 }, { -100, 100 } };

static void check_partitions(struct forest *forest)
{
    const struct leaf *copy = copy_leaves(forest);
    struct ump_order *order = forest_order(forest);
    ump_ref *nth = scratch(forest->shape.nodes, sizeof *nth);

    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        uint32_t passed = UINT32_MAX, expected = 0;

        assert_ok(ump_order_partition(order, lies_in(spans[i]), &passed));
        for (uint32_t list = 0; list < forest->list_count; list++) {
            const uint32_t *ranks = &forest->starts[list];
            ump_ref *middle = select_refs(nth + *ranks, forest, copy, ranks, spans[i], true);

            expected += (uint32_t)(middle - nth) - *ranks;
            select_refs(middle, forest, copy, ranks, spans[i], false);
        }
        memcpy(forest->nth, nth, forest->shape.nodes * sizeof *nth);
        assert_int_equal(passed, expected);
        check_all(forest, order, copy);
    }
    ump_order_destroy(order);
}

CASE(partition_stably)
{
    forest_each(setting, check_partitions);
}

/* The removed refs follow those that stay. Returns how many there are. */
static uint32_t remove_from_model(struct forest *forest, const struct leaf *copy, struct span span)
{
    const uint32_t all[2] = { 0, forest->starts[forest->list_count] };
    ump_ref *nth = scratch(all[1], sizeof *nth), *end = nth;

    for (uint32_t list = 0; list < forest->list_count; list++) {
        const uint32_t start = (uint32_t)(end - nth);

        end = select_refs(end, forest, copy, &forest->starts[list], span, false);
        forest->starts[list] = start;
    }
    forest->starts[forest->list_count] = (uint32_t)(end - nth);
    select_refs(end, forest, copy, all, span, true);
    memcpy(forest->nth, nth, all[1] * sizeof *nth);
    return all[1] - (uint32_t)(end - nth);
}

static void check_removals(struct forest *forest)
{
    const struct leaf *copy = copy_leaves(forest);
    struct ump_order *order = forest_order(forest);

    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        struct ump_list list = UMP_LIST_INIT;
        uint32_t ranks[2] = { 0, remove_from_model(forest, copy, spans[i]) };
        const struct forest removed = { .shape.back_links = forest->shape.back_links,
                                        .leaves = forest->leaves,
                                        .lists = UMP_ONE_LIST(forest->leaves, &list),
                                        .list_count = 1,
                                        .nth = forest->nth + forest->starts[forest->list_count],
                                        .starts = ranks };

        assert_ok(ump_order_remove_if(order, lies_in(spans[i]), &list));
        check_all(forest, order, copy);
        forest_check_links(&removed);
        if (ranks[1])
            assert_int_equal(ump_order_rank(order, list.head), UMP_NO_RANK);
    }
    assert_int_equal(count_of(forest->leaves), live_leaves(forest));
    ump_order_destroy(order);
}

CASE(remove_nodes_into_a_list)
{
    forest_each(setting, check_removals);
}

static void check_frees(struct forest *forest)
{
    const struct leaf *copy = copy_leaves(forest);
    struct ump_order *order = forest_order(forest);

    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        assert_ok(ump_order_free_if(order, lies_in(spans[i])));
        remove_from_model(forest, copy, spans[i]);

        const uint32_t length = forest->starts[forest->list_count];

        forest_check_order(forest, order);
        forest_check_links(forest);
        assert_int_equal(count_of(forest->leaves), length + forest->shape.strays);
        for (uint32_t rank = 0; rank < forest->shape.nodes; rank++)
            assert_int_equal(ump_is_live(forest->leaves, forest->nth[rank]), rank < length);
    }
    ump_order_destroy(order);
}

CASE(free_the_nodes_that_pass)
{
    forest_each(setting, check_frees);
}

CASE(give_a_predicate_the_neighbours)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ 3000, 1, .holes = 9 });
    struct ump_order *order = forest_order(&forest);
    bool seen[200] = { false };
    int32_t value = -100;

    for (uint32_t rank = 0; rank < 3000; rank++)
        seen[leaf_of(&forest, forest.nth[rank])->i32 + 100] = true;
    assert_ok(ump_order_sort(order, KEY(i32), UMP_ASCENDING));
    assert_ok(ump_order_free_if(order, repeats_its_neighbour(0)));
    UMP_FOREACH (const struct leaf, leaf, forest.leaves, forest_list(&forest, 0)) {
        while (value < 99 && !seen[value + 100])
            value++;
        assert_int_equal(leaf->i32, value++);
        seen[leaf->i32 + 100] = false;
    }
    assert_null(memchr(seen, true, sizeof seen));
    ump_order_destroy(order);
}

/* Gives every live leaf, strays too, the key of some list, and groups the model by it. */
static void draw_groups(struct forest *forest, uint64_t seed)
{
    const uint32_t live = live_leaves(forest), slots = live + forest->shape.holes;
    uint32_t *ends = scratch(forest->list_count, sizeof *ends);

    forest->shape.nodes = live;
    forest->shape.strays = 0;
    memset(forest->starts, 0, (forest->list_count + 1) * sizeof *forest->starts);
    for (uint32_t i = 0; i < live; i++) {
        struct leaf *leaf = UMP_AT(struct leaf, forest->leaves, forest->nth[i]);

        do
            leaf->u32 = random_below(&seed, forest->list_count);
        while (!forest_list(forest, leaf->u32));
        leaf->i64 = leaf->i32 = (int32_t)(leaf->u64 = leaf->u32);
        forest->starts[leaf->u32 + 1]++;
    }
    for (uint32_t list = 0; list < forest->list_count; list++)
        forest->starts[list + 1] += ends[list] = forest->starts[list];
    for (ump_ref ref = 1; ref <= slots; ref++)
        if (ump_is_live(forest->leaves, ref))
            forest->nth[ends[leaf_of(forest, ref)->u32]++] = ref;
}

static void check_groups(struct forest *forest)
{
    const struct ump_field keys[] = { KEY(u32), KEY(i64), KEY(i32), KEY(u64) };
    struct ump_order *order = NULL;

    for (size_t i = 0; i < COUNT_OF(keys) && forest->list_count; i++) {
        draw_groups(forest, i);

        const struct leaf *copy = copy_leaves(forest);

        if (i == 0) {
            assert_ok(ump_group(forest->lists, keys[i], NULL));
            forest_check_links(forest);
            continue;
        }
        assert_ok(order ? ump_order_regroup(order, keys[i])
                        : ump_group(forest->lists, keys[i], &order));
        check_all(forest, order, copy);
    }
    if (order)
        assert_ok(ump_order_reverse(order));
    ump_order_destroy(order);
}

CASE(group_all_nodes_by_a_key)
{
    forest_each(setting, check_groups);
}

CASE(name_a_node_that_belongs_to_no_group)
{
    const bool owned = setting->index % 2;
    struct forest forest = forest_plant(setting, (struct forest_shape){ 99, 7, .owned = owned });
    struct ump_order *order = forest_order(&forest), *other = order;

    for (ump_ref ref = 1; ref <= 99; ref++) {
        struct leaf *leaf = UMP_AT(struct leaf, forest.leaves, ref);

        leaf->i32 = ref < 40 ? 1 : -3;
        leaf->u32 = ref < 50 ? 1 : owned ? 5 : 7;
        leaf->u64 = ref < 60 ? 1 : 1 + ((uint64_t)1 << 32);
    }

    const struct leaf *copy = copy_leaves(&forest);

    assert_refused(ump_group(forest.lists, KEY(i32), &other), UMP_ERR_INVALID, "leaves",
                   "ref 40 has the key -3,");
    assert_null(other);
    assert_refused(ump_group(forest.lists, KEY(u32), NULL), UMP_ERR_INVALID, "ref 50",
                   owned ? "no live owner" : "no list");
    assert_refused(ump_group(forest.lists, KEY(f32), NULL), UMP_ERR_INVALID, "leaves", "integer");
    assert_refused(ump_order_regroup(order, KEY(u64)), UMP_ERR_INVALID, "ref 60", "4294967297");
    assert_int_equal(ump_order_length(order), 0);
    assert_ok(ump_order_update(order));
    check_all(&forest, order, copy);

    draw_groups(&forest, 1);
    assert_ok(ump_group(forest.lists, KEY(u32), NULL));
    assert_ok(ump_order_reverse(order));
    assert_int_equal(ump_order_length(order), count_of(forest.leaves));
    assert_int_equal(ump_order_nth(order, 0),
                     forest_list(&forest, ump_order_list_of(order, 0))->head);
    ump_order_destroy(order);
}

static void expect_damage(struct ump_order *order, const char *cause)
{
    struct ump_list removed = UMP_LIST_INIT;

    assert_refused(ump_order_sort(order, KEY(i32), UMP_ASCENDING), UMP_ERR_CORRUPT, "leaves",
                   cause);
    assert_refused(ump_order_reverse(order), UMP_ERR_CORRUPT, "leaves", cause);
    assert_refused(ump_order_partition(order, lies_in(spans[0]), NULL), UMP_ERR_CORRUPT, "leaves",
                   cause);
    assert_refused(ump_order_remove_if(order, lies_in(spans[0]), &removed), UMP_ERR_CORRUPT,
                   "leaves", cause);
    assert_refused(ump_order_free_if(order, lies_in(spans[0])), UMP_ERR_CORRUPT, "leaves", cause);
}

CASE(leave_damaged_lists_alone)
{
    struct forest forest = forest_plant(
        setting, (struct forest_shape){ 300, 2, .holes = 9, .owned = setting->index % 2 });
    const struct leaf *copy = copy_leaves(&forest);
    struct ump_order *order = forest_order(&forest);
    const ump_ref victim = forest.nth[20];
    const ump_ref wrong[] = { forest.nth[3], forest.nth[299], forest.nth[300], UINT32_MAX };

    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        UMP_AT(struct leaf, forest.leaves, victim)->next = wrong[i];
        expect_damage(order, "ref");
    }
    UMP_AT(struct leaf, forest.leaves, victim)->next = copy[victim].next;

    const struct ump_list ends = *forest_list(&forest, 1);

    forest_list(&forest, 1)->head = UINT32_MAX;
    expect_damage(order, "list 1");
    *forest_list(&forest, 1) = ends;
    assert_ok(ump_order_update(order));
    check_all(&forest, order, copy);
    ump_order_destroy(order);
}

CASE(refuse_bad_arguments)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ 9, 2, .holes = 1 });
    struct ump_order *order = forest_order(&forest);
    const struct ump_field outside = { sizeof(struct leaf), UMP_INT32 };

    assert_refused(ump_order_sort(order, outside, UMP_ASCENDING), UMP_ERR_INVALID, "leaves",
                   "field");
    assert_refused(ump_order_sort(order, KEY(i32), (enum ump_direction)2), UMP_ERR_INVALID,
                   "leaves", "direction");
    assert_refused(ump_order_regroup(order, outside), UMP_ERR_INVALID, "leaves", "field");
    assert_refused(ump_order_free_if(order, is_trunk(1)), UMP_ERR_INVALID, "leaves", "is_trunk");
    assert_refused(ump_order_free_if(order, (struct ump_predicate){ 0 }), UMP_ERR_INVALID,
                   "ump_order_free_if", "empty");
    assert_refused(ump_order_remove_if(order, lies_in(spans[0]), forest_list(&forest, 1)),
                   UMP_ERR_INVALID, "leaves", "one of the order's");
    assert_refused(ump_order_remove_if(order, lies_in(spans[0]), NULL), UMP_ERR_INVALID,
                   "ump_order_remove_if", "NULL");
    assert_refused(ump_order_sort(NULL, KEY(i32), UMP_ASCENDING), UMP_ERR_INVALID, "ump_order_sort",
                   "NULL");
    assert_refused(ump_order_reverse(NULL), UMP_ERR_INVALID, "ump_order_reverse", "NULL");
    assert_refused(ump_order_partition(NULL, lies_in(spans[0]), NULL), UMP_ERR_INVALID,
                   "ump_order_partition", "NULL");
    assert_refused(ump_order_regroup(NULL, KEY(i32)), UMP_ERR_INVALID, "ump_order_regroup", "NULL");
    forest_check_order(&forest, order);
    forest_check_links(&forest);
    ump_order_destroy(order);
}

/* Large enough for the CPU's sort to have several parts, and the GPU's several tiles. */
CASE(of_a_large_pool_bring_nothing_home)
{
    struct forest forest = forest_plant(
        setting, (struct forest_shape){ 140000, 300, .holes = 99, .strays = 99, .one_long = true });
    const struct leaf *copy = copy_leaves(&forest);
    const struct ump_stats before = stats_of(forest.leaves);
    struct ump_order *order = forest_order(&forest);
    struct ump_list removed = UMP_LIST_INIT;

    assert_ok(ump_order_sort(order, KEY(f32), UMP_DESCENDING));
    assert_ok(ump_order_remove_if(order, lies_in(spans[0]), &removed));
    assert_int_equal(stats_of(forest.leaves).bytes_to_host, before.bytes_to_host);
    if (!uses_backend(setting, "host"))
        assert_int_equal(stats_of(forest.leaves).cpu_launches, 0);
    sort_model(&forest, copy, UMP_FLOAT, UMP_DESCENDING);
    remove_from_model(&forest, copy, spans[0]);
    check_all(&forest, order, copy);
    ump_order_destroy(order);
}

CASE_FILE("relinks", ALWAYS(sort_stably_by_any_key), ALWAYS(sort_a_few_nodes_of_a_large_pool),
          ALWAYS(reverse_each_list), ALWAYS(partition_stably), ALWAYS(remove_nodes_into_a_list),
          ALWAYS(free_the_nodes_that_pass), ALWAYS(give_a_predicate_the_neighbours),
          ALWAYS(group_all_nodes_by_a_key), ALWAYS(name_a_node_that_belongs_to_no_group),
          ALWAYS(leave_damaged_lists_alone), ALWAYS(refuse_bad_arguments),
          ONLY_IF(stays_where_it_is, of_a_large_pool_bring_nothing_home))
