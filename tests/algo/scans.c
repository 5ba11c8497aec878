/* Scans and reductions, against a serial loop over each list. */
#include "scans.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#define OPERATIONS (3 * LEAF_FIELDS)

/* Goes through the operations and the kinds of scan, from a start that depends on the setting. */
static unsigned turn;

static long double identity_of(enum ump_operation operation, enum ump_type type)
{
    static const long double ranges[][2] = {
        [UMP_INT32] = { INT32_MIN, INT32_MAX }, [UMP_UINT32] = { 0, UINT32_MAX },
        [UMP_INT64] = { INT64_MIN, INT64_MAX }, [UMP_UINT64] = { 0, UINT64_MAX },
        [UMP_FLOAT] = { -INFINITY, INFINITY },  [UMP_DOUBLE] = { -INFINITY, INFINITY },
    };

    return operation == UMP_SUM ? 0 : ranges[type][operation == UMP_MINIMUM];
}

static long double combine(enum ump_operation operation, long double a, long double b)
{
    if (operation == UMP_SUM)
        return a + b;
    return (operation == UMP_MINIMUM ? b < a : b > a) ? b : a;
}

/* Reduces, and then scans in place. */
static void check_operation(const struct forest *forest, struct ump_order *order,
                            const struct leaf *leaves, struct leaf *expected, unsigned index)
{
    const struct ump_field field = leaf_field(index);
    const enum ump_operation operation = UMP_SUM + index / LEAF_FIELDS % 3;
    const enum ump_scan_kind kind = index / OPERATIONS % 2 ? UMP_EXCLUSIVE : UMP_INCLUSIVE;
    const size_t size = field.offset < offsetof(struct leaf, i64) ? 4 : 8;
    char *results = scratch(forest->list_count, size);

    leaves_store(forest, leaves);
    assert_ok(ump_reduce(order, operation, field, results, forest->list_count * size));
    assert_ok(ump_scan(order, kind, operation, field, field));
    for (uint32_t list = 0; list < forest->list_count; list++) {
        long double running = identity_of(operation, field.type);

        for (uint32_t rank = forest->starts[list]; rank < forest->starts[list + 1]; rank++) {
            char *place = (char *)&expected[rank] + field.offset;
            const long double before = running;

            expected[rank] = leaves[rank];
            running = combine(operation, running, number_at(place, field.type));
            set_number(place, field.type, kind == UMP_INCLUSIVE ? running : before);
        }
        require(number_at(results + list * size, field.type) == running,
                "operation %u does not reduce list %u to %Lg", index, list, running);
    }
    leaves_check(forest, expected);
}

static void check_operations(const struct forest *forest, unsigned count, unsigned step)
{
    struct ump_order *order = forest_order(forest);
    const struct leaf *leaves = leaves_by_rank(forest);
    struct leaf *expected = scratch(forest->shape.nodes, sizeof *expected);

    for (unsigned i = 0; i < count; i++)
        check_operation(forest, order, leaves, expected, turn += step);
    ump_order_destroy(order);
}

static void check_two_operations(struct forest *forest)
{
    check_operations(forest, 2, 7);
}

CASE(match_a_serial_loop)
{
    turn = setting->index;
    forest_each(setting, check_two_operations);
}

/* Tiles hold 2048 numbers. */
CASE(carry_every_operation_across_tiles)
{
    static const struct forest_shape shapes[] = {
        { .nodes = 3 * 2048 + 1, .lists = 3, .holes = 30000, .one_long = true },
        { .nodes = 2 * 2048, .lists = 1, .in_slot_order = true },
    };

    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct forest forest = forest_plant(setting, shapes[i]);

        check_operations(&forest, 2 * OPERATIONS, 1);
        forest_fell(&forest);
    }
}

static void check_other_fields(struct forest *forest)
{
    const struct ump_field from = UMP_FIELD(struct leaf, u32);
    struct ump_order *order = forest_order(forest);
    struct leaf *expected = leaves_by_rank(forest);

    assert_ok(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, from, UMP_FIELD(struct leaf, id)));
    if (forest->trunks)
        assert_ok(ump_reduce_to_owners(order, UMP_SUM, from, UMP_FIELD(struct trunk, id)));
    ump_order_destroy(order);
    for (uint32_t list = 0; list < forest->list_count; list++) {
        uint32_t sum = 0;

        for (uint32_t rank = forest->starts[list]; rank < forest->starts[list + 1]; rank++)
            expected[rank].id = sum += expected[rank].u32;
        if (forest->trunks && forest_list(forest, list))
            assert_int_equal(UMP_AT(const struct trunk, forest->trunks, list)->id, sum);
    }
    leaves_check(forest, expected);
    forest_check_links(forest);
}

CASE(write_to_another_field_or_to_owners)
{
    forest_each(setting, check_other_fields);
}

/* The serial forms of the operators. Each takes the next value into the running one. */

static void take_shear(void *running, const void *next)
{
    uint8_t *a = running;
    const uint8_t *b = next;

    a[2] = (uint8_t)(a[2] + b[2] + a[0] * b[1]);
    a[1] = (uint8_t)(a[1] + b[1]);
    a[0] = (uint8_t)(a[0] + b[0]);
}

static void take_line(void *running, const void *next)
{
    uint64_t *a = running;
    const uint64_t *b = next;

    a[0] *= b[0];
    a[1] = a[1] * b[0] + b[1];
}

static void take_wide_shear(void *running, const void *next)
{
    uint64_t *a = running;
    const uint64_t *b = next;

    a[2] += b[2] + a[0] * b[1];
    a[1] += b[1];
    a[0] += b[0];
}

static const struct own {
    const struct ump_operator *op;
    void (*take)(void *running, const void *next);
    struct ump_part part;
    uint64_t identity[3];
} owns[] = {
    { &join_shears, take_shear, { offsetof(struct leaf, id) + 1, 3, 0 }, { 0 } },
    { &join_lines, take_line, { offsetof(struct leaf, i64), 16, 0 }, { 1 } },
    { &join_wide_shears, take_wide_shear, { offsetof(struct leaf, i64), 24, 0 }, { 0 } },
};

/* Slopes are odd, or a long product would forget its start. */
static struct leaf *scramble_leaves(const struct forest *forest)
{
    struct leaf *leaves = leaves_by_rank(forest);

    for (uint32_t rank = 0; rank < forest->shape.nodes; rank++) {
        leaves[rank].id = (uint32_t)random_hash(rank);
        leaves[rank].i64 |= 1;
    }
    leaves_store(forest, leaves);
    return leaves;
}

static void check_own_operator(struct forest *forest)
{
    const struct own *own = &owns[++turn % COUNT_OF(owns)];
    const enum ump_scan_kind kind = turn % 2 ? UMP_EXCLUSIVE : UMP_INCLUSIVE;
    const size_t size = own->part.size;
    const bool to_owners = forest->trunks && size < sizeof(uint32_t);
    struct ump_order *order = forest_order(forest);
    struct leaf *expected = scramble_leaves(forest);
    char *results = scratch(forest->list_count, size);

    assert_ok(ump_reduce_with(order, own->op, own->part, results, forest->list_count * size));
    if (to_owners)
        assert_ok(
            ump_reduce_to_owners_with(order, own->op, own->part, (struct ump_part){ 0, size, 0 }));
    assert_ok(ump_scan_with(order, kind, own->op, own->part, own->part));
    ump_order_destroy(order);
    for (uint32_t list = 0; list < forest->list_count; list++) {
        uint64_t running[3], before[3], next[3];

        memcpy(running, own->identity, size);
        for (uint32_t rank = forest->starts[list]; rank < forest->starts[list + 1]; rank++) {
            char *place = (char *)&expected[rank] + own->part.offset;

            memcpy(before, running, size);
            own->take(running, memcpy(next, place, size));
            memcpy(place, kind == UMP_INCLUSIVE ? running : before, size);
        }
        assert_memory_equal(results + list * size, running, size);
        if (to_owners && forest_list(forest, list))
            assert_memory_equal(UMP_AT(const struct trunk, forest->trunks, list), running, size);
    }
    leaves_check(forest, expected);
}

CASE(keep_the_order_of_an_own_operator)
{
    turn = setting->index / 2;
    forest_each(setting, check_own_operator);
}

CASE(carry_own_operators_across_tiles)
{
    struct forest forest = forest_plant(
        setting, (struct forest_shape){ 9000, 4, .holes = 30000, .one_long = true, .owned = true });

    for (size_t i = 0; i < 2 * COUNT_OF(owns); i++)
        check_own_operator(&forest);
}

struct slab {
    struct matrix value;
    ump_ref next;
};

/* With an odd diagonal and even entries below it, no product becomes zero. */
static struct matrix matrix_at(uint32_t rank)
{
    struct matrix m;

    for (unsigned i = 0; i < 4; i++)
        for (unsigned j = 0; j < 4; j++)
            m.at[i][j] = random_hash(rank * 16 + i * 4 + j) << (i > j) | (i == j);
    return m;
}

/* The largest values have tiles of 256, so the totals of these need more than one tile too. */
CASE(carry_across_three_levels)
{
    const uint32_t count = 258 * 256 + 5, split = 700;
    struct ump_pool *pool =
        pool_open((struct ump_pool_config)UMP_POOL_CONFIG(struct slab, next), "slabs");
    const struct ump_part value = UMP_PART(struct slab, value);
    struct ump_list lists[2] = { UMP_LIST_INIT, UMP_LIST_INIT };
    struct matrix products[2], running = matrix_at(0);
    struct ump_order *order;

    for (uint32_t rank = 0; rank < count; rank++) {
        const ump_ref ref = must_alloc(pool);

        UMP_AT(struct slab, pool, ref)->value = matrix_at(rank);
        assert_ok(ump_list_append(pool, &lists[rank >= split], ref));
    }
    assert_ok(ump_order_create(UMP_LISTS(pool, lists, 2), &order));
    assert_ok(ump_reduce_with(order, &join_matrices, value, products, sizeof products));
    assert_ok(ump_scan_with(order, UMP_INCLUSIVE, &join_matrices, value, value));
    ump_order_destroy(order);
    assert_int_equal(stats_of(pool).bytes_to_host, 0);
    for (uint32_t rank = 0; rank < count; rank++) {
        const struct matrix next = matrix_at(rank);

        running = rank == 0 || rank == split ? next : matrix_product(&running, &next);
        require(!memcmp(&UMP_AT(const struct slab, pool, rank + 1)->value, &running, sizeof next),
                "the product is wrong at rank %u", rank);
        if (rank + 1 == split || rank + 1 == count)
            assert_memory_equal(&products[rank >= split], &running, sizeof running);
    }
}

static double reduce_f64(struct ump_order *order, enum ump_operation operation)
{
    double result;

    assert_ok(ump_reduce(order, operation, UMP_FIELD(struct leaf, f64), &result, sizeof result));
    return result;
}

CASE(wrap_integers_and_spread_nans)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ .nodes = 3, .lists = 1 });
    struct ump_order *order = forest_order(&forest);
    struct leaf *leaves = leaves_by_rank(&forest);
    int32_t sum;
    uint64_t most;

    for (unsigned i = 0; i < 3; i++) {
        leaves[i].i32 = i ? 1 : INT32_MAX;
        leaves[i].u64 = i == 1 ? UINT64_MAX - 1 : i;
        leaves[i].f64 = i ? 0.0 : -0.0;
    }
    leaves_store(&forest, leaves);
    assert_ok(ump_reduce(order, UMP_SUM, UMP_FIELD(struct leaf, i32), &sum, sizeof sum));
    assert_ok(ump_reduce(order, UMP_MAXIMUM, UMP_FIELD(struct leaf, u64), &most, sizeof most));
    assert_true(sum == INT32_MIN + 1 && most == UINT64_MAX - 1);
    assert_true(signbit(reduce_f64(order, UMP_MINIMUM)) && signbit(reduce_f64(order, UMP_MAXIMUM)));

    leaves[setting->index % 3].f64 = NAN;
    leaves_store(&forest, leaves);
    for (enum ump_operation operation = UMP_SUM; operation <= UMP_MAXIMUM; operation++)
        assert_true(isnan(reduce_f64(order, operation)));
    ump_order_destroy(order);
}

/* Returns the leaves after a scan that rounds at every step. */
static struct leaf *scan_inexactly(const struct setting *setting, bool in_slot_order)
{
    const struct ump_field field = UMP_FIELD(struct leaf, f32);
    struct forest forest =
        forest_plant(setting, (struct forest_shape){ 30000, 1, .in_slot_order = in_slot_order });
    struct ump_order *order = forest_order(&forest);
    struct leaf *leaves = leaves_by_rank(&forest);

    for (uint32_t rank = 0; rank < forest.shape.nodes; rank++)
        leaves[rank].f32 = 1 / (float)(1 + random_hash(rank) % 1000);
    leaves_store(&forest, leaves);
    assert_ok(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, field, field));
    ump_order_destroy(order);
    leaves = leaves_by_rank(&forest);
    forest_fell(&forest);
    return leaves;
}

CASE(round_alike_for_any_slots_and_threads)
{
    const int threads = omp_get_max_threads();

    omp_set_num_threads(1);

    const struct leaf *first = scan_inexactly(setting, true);

    omp_set_num_threads(3);

    const struct leaf *second = scan_inexactly(setting, false);

    omp_set_num_threads(threads);
    for (uint32_t rank = 0; rank < 30000; rank++)
        require(first[rank].f32 == second[rank].f32, "the sums differ at rank %u", rank);
}

static void refuse_bad_scans(struct ump_order *order)
{
    const struct ump_field u32 = UMP_FIELD(struct leaf, u32);
    const struct ump_field beyond = { sizeof(struct leaf), UMP_UINT32 }, askew = { 9, UMP_UINT32 };
    const struct ump_field untyped = { u32.offset, (enum ump_type)0 };
    const struct ump_part line = owns[1].part, on_link = { 2, sizeof(struct shear), 0 };

    assert_invalid(ump_scan(NULL, UMP_INCLUSIVE, UMP_SUM, u32, u32), "ump_scan", "NULL");
    assert_invalid(ump_scan(order, 0, UMP_SUM, u32, u32), "leaves", "UMP_INCLUSIVE");
    assert_invalid(ump_scan(order, UMP_INCLUSIVE, UMP_MAXIMUM + 1, u32, u32), "leaves", "UMP_SUM");
    assert_invalid(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, u32, UMP_FIELD(struct leaf, i32)),
                   "leaves", "same type");
    assert_invalid(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, untyped, untyped), "leaves", "a float");
    assert_invalid(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, beyond, u32), "leaves", "no part");
    assert_invalid(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, u32, askew), "leaves", "misaligned");
    assert_invalid(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, u32, UMP_FIELD(struct leaf, previous)),
                   "leaves", "spoil a link");
    assert_invalid(ump_scan_with(order, UMP_INCLUSIVE, NULL, line, line), "ump_scan_with", "NULL");
    assert_invalid(ump_scan_with(order, UMP_INCLUSIVE, &join_shears, owns[0].part, on_link),
                   "leaves", "spoil a link");
    assert_invalid(
        ump_scan_with(order, UMP_INCLUSIVE, &join_lines, UMP_PART(struct leaf, i64), line),
        "leaves", "join_lines have 16");
}

CASE(refuse_bad_arguments)
{
    const struct ump_field u32 = UMP_FIELD(struct leaf, u32), id = UMP_FIELD(struct trunk, id);
    struct forest forest =
        forest_plant(setting, (struct forest_shape){ 9, 2, .back_links = true, .owned = true });
    struct ump_order *order = forest_order(&forest), *unowned;
    const struct leaf *before = leaves_by_rank(&forest);
    struct ump_list empty = UMP_LIST_INIT;
    uint32_t results[3];

    refuse_bad_scans(order);
    assert_invalid(ump_reduce(order, UMP_SUM, u32, NULL, sizeof results), "ump_reduce", "NULL");
    assert_invalid(ump_reduce(order, UMP_SUM, u32, results, sizeof results - 1), "leaves",
                   "cannot hold 3 results");
    assert_invalid(ump_reduce_to_owners(order, UMP_SUM, u32, UMP_FIELD(struct trunk, leaves.tail)),
                   "trunks", "spoil the heads");
    assert_invalid(ump_reduce_to_owners(order, UMP_SUM, u32, u32), "trunks", "no part");
    assert_ok(ump_order_create(UMP_ONE_LIST(forest.leaves, &empty), &unowned));
    assert_invalid(ump_reduce_to_owners(unowned, UMP_SUM, u32, id), "leaves", "no owners");
    leaves_check(&forest, before);
    forest_check_links(&forest);

    assert_ok(ump_pool_reset(forest.leaves));
    assert_refused(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, u32, u32), UMP_ERR_CORRUPT, "leaves",
                   "list");
    ump_order_destroy(unowned);
    ump_order_destroy(order);
}

CASE_FILE("scans", ALWAYS(match_a_serial_loop),
          ONLY_IF(is_resident_and_roomy, carry_every_operation_across_tiles),
          ALWAYS(write_to_another_field_or_to_owners), ALWAYS(keep_the_order_of_an_own_operator),
          ONLY_IF(is_resident_and_roomy, carry_own_operators_across_tiles),
          ONLY_IF(is_resident_and_roomy, carry_across_three_levels),
          ALWAYS(wrap_integers_and_spread_nans),
          ONLY_IF(is_resident_and_roomy, round_alike_for_any_slots_and_threads),
          ONLY_IF(is_resident_and_roomy, refuse_bad_arguments))
