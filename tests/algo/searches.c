/* Histograms and finding, against serial loops. */
#include "scans.h"

#include <math.h>

static unsigned turn;

static long double value_of(const struct leaf *leaf, struct ump_field field)
{
    return number_at((const char *)leaf + field.offset, field.type);
}

/* The width of a bin is a power of two, so its edges are exact. */
static void check_histogram(const struct forest *forest, struct ump_order *order,
                            const struct leaf *leaves, struct ump_field field, uint32_t bins)
{
    const bool wide = field.type == UMP_INT64 || field.type == UMP_UINT64;
    const double width = (wide ? 0x1p33 : 1) * (bins > 100 ? 0x1p-6 : 8), low = -3 * width;
    uint32_t *counts = scratch(bins, sizeof *counts), *expected = scratch(bins, sizeof *expected);
    struct ump_outliers outliers, missed = { 0, 0, 0 };

    counts[bins - 1] = 77;
    assert_ok(ump_histogram(order, field, low, low + bins * width, bins, counts, &outliers));
    for (uint32_t rank = 0; rank < forest->shape.nodes; rank++) {
        const long double bin = (value_of(&leaves[rank], field) - low) / width;

        if (isnan(bin))
            missed.nan++;
        else if (bin < 0)
            missed.below++;
        else if (bin >= bins)
            missed.above++;
        else
            expected[(uint32_t)bin]++;
    }
    assert_memory_equal(counts, expected, bins * sizeof *counts);
    assert_memory_equal(&outliers, &missed, sizeof missed);
}

static bool holds(long double a, enum ump_comparison comparison, long double b)
{
    const bool answers[] = { [UMP_EQUAL] = a == b,
                             [UMP_NOT_EQUAL] = a != b,
                             [UMP_LESS] = a<b, [UMP_LESS_EQUAL] = a <= b, [UMP_GREATER] = a> b,
                             [UMP_GREATER_EQUAL] = a >= b };

    return answers[comparison];
}

static void check_find(const struct forest *forest, struct ump_order *order,
                       const struct leaf *leaves, uint32_t start, struct ump_field field,
                       long double value)
{
    const uint32_t length = forest->shape.nodes;

    for (enum ump_comparison c = UMP_EQUAL; c <= UMP_GREATER_EQUAL; c++) {
        uint32_t found, rank = start;

        while (rank < length && !holds(value_of(&leaves[rank], field), c, value))
            rank++;
        assert_ok(ump_find(order, start, field, c, value, &found));
        require(found == (rank < length ? rank : UMP_NO_RANK),
                "comparison %d of type %d with %.21Lg finds rank %u, not %u", (int)c,
                (int)field.type, value, found, rank);
    }
}

static void check_find_if(const struct forest *forest, struct ump_order *order,
                          const struct leaf *leaves, uint32_t start, uint32_t factor)
{
    uint32_t found, expected = UMP_NO_RANK;

    for (uint32_t list = 0; list < forest->list_count; list++)
        for (uint32_t rank = forest->starts[list] + 1; rank < forest->starts[list + 1]; rank++)
            if (rank >= start && rank < expected && leaves[rank].u32 % factor == 0)
                expected = rank;
    assert_ok(ump_find_if(order, start, follows_with_multiple(factor), &found));
    assert_int_equal(found, expected);
}

static void check_searches(struct forest *forest)
{
    const uint32_t length = forest->shape.nodes;
    const struct ump_field field = leaf_field(++turn);
    struct ump_order *order = forest_order(forest);
    const struct leaf *leaves = leaves_by_rank(forest);

    check_histogram(forest, order, leaves, field, 1 + turn % 20);
    check_find(forest, order, leaves, length / 3, field,
               length ? value_of(&leaves[length - 1], field) : 0);
    check_find_if(forest, order, leaves, turn % 2 ? 0 : length / 2, 97);
    check_find_if(forest, order, leaves, UINT32_MAX, 1);
    ump_order_destroy(order);
}

CASE(match_a_serial_loop)
{
    turn = setting->index / 2;
    forest_each(setting, check_searches);
}

/* The bins outnumber those that a block keeps to itself, and the match is past the first window. */
CASE(cover_a_long_list)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ 20000, 2, .strays = 99 });
    struct ump_order *order = forest_order(&forest);
    struct leaf *leaves = leaves_by_rank(&forest);

    leaves[16384 + 5].f64 = leaves[19999].f64 = INFINITY;
    leaves[7].f64 = NAN;
    leaves[8].f64 = -INFINITY;
    leaves_store(&forest, leaves);

    const uint64_t fetched = stats_of(forest.leaves).bytes_to_host;

    for (unsigned i = 0; i < LEAF_FIELDS; i++)
        check_histogram(&forest, order, leaves, leaf_field(i), 6000);
    for (uint32_t start = 5; start < 8; start++)
        check_find(&forest, order, leaves, start, UMP_FIELD(struct leaf, f64), 1e300L);
    assert_int_equal(stats_of(forest.leaves).bytes_to_host, fetched);
    ump_order_destroy(order);
}

CASE(compare_exactly)
{
    static const long double values[] = { 0.1L,      0.1,     0.1f,          -0.5L,      0,
                                          INT32_MIN, 0x1p32L, INT64_MAX - 1, UINT64_MAX, 0x1p64L,
                                          -0x1p70L,  1e300L,  INFINITY,      -INFINITY,  NAN };
    struct forest forest = forest_plant(setting, (struct forest_shape){ .nodes = 3, .lists = 1 });
    struct ump_order *order = forest_order(&forest);
    struct leaf *leaves = leaves_by_rank(&forest);
    const struct leaf edges[] = {
        { .f32 = 0.1f, .f64 = NAN },
        { 0, 0, 0, INT32_MAX, UINT32_MAX, INFINITY, INT64_MAX, UINT64_MAX, 0.1 },
        { 0, 0, 0, INT32_MIN, 1, NAN, INT64_MIN, UINT64_MAX - 1, -INFINITY },
    };

    for (unsigned i = 0; i < 3; i++) {
        const ump_ref next = leaves[i].next;

        leaves[i] = edges[i];
        leaves[i].next = next;
    }
    leaves_store(&forest, leaves);
    for (unsigned i = 0; i < LEAF_FIELDS * COUNT_OF(values); i++)
        for (uint32_t start = 0; start < 2; start++)
            check_find(&forest, order, leaves, start, leaf_field(i), values[i / LEAF_FIELDS]);
    ump_order_destroy(order);
}

CASE(refuse_bad_arguments)
{
    static const double ranges[][2] = {
        { 1, 1 }, { 2, 1 }, { NAN, 1 }, { 0, INFINITY }, { -1e308, 1e308 }
    };
    const struct ump_field u32 = UMP_FIELD(struct leaf, u32), beyond = { 4096, UMP_FLOAT };
    struct forest forest = forest_plant(setting, (struct forest_shape){ .nodes = 9, .lists = 1 });
    struct ump_order *order = forest_order(&forest);
    uint32_t count, rank = 0;

    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        assert_invalid(ump_histogram(order, u32, ranges[i][0], ranges[i][1], 1, &count, NULL),
                       "leaves", "finite range");
    assert_invalid(ump_histogram(order, u32, 0, 1, 0, &count, NULL), "leaves", "bins");
    assert_invalid(ump_histogram(order, u32, 0, 1, 1, NULL, NULL), "ump_histogram", "NULL");
    assert_invalid(ump_histogram(order, beyond, 0, 1, 1, &count, NULL), "leaves", "no part");
    assert_ok(ump_histogram(order, u32, 0, 1000, 1, &count, NULL));
    assert_int_equal(count, 9);

    assert_invalid(ump_find(order, 0, u32, 0, 1, &rank), "leaves", "ump_comparison");
    assert_int_equal(rank, UMP_NO_RANK);
    assert_invalid(ump_find(order, 0, beyond, UMP_LESS, 1, &rank), "leaves", "no part");
    assert_invalid(ump_find(order, 0, u32, UMP_LESS, 1, NULL), "ump_find", "NULL");
    assert_invalid(ump_find_if(NULL, 0, follows_with_multiple(1), &rank), "ump_find_if", "NULL");
    assert_invalid(ump_find_if(order, 0, (struct ump_predicate){ 0 }, &rank), "ump_find_if",
                   "empty");
    ump_order_destroy(order);
}

CASE_FILE("searches", ALWAYS(match_a_serial_loop),
          ONLY_IF(is_resident_and_roomy, cover_a_long_list),
          ONLY_IF(is_resident_and_roomy, compare_exactly),
          ONLY_IF(is_resident_and_roomy, refuse_bad_arguments))
