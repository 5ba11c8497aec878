/* Columns and results of many types. types.sh builds it as C and C++, which must agree. */
#include <stdio.h>
#include <string.h>
#include <umpool.h>

enum colour {
    RED,
    BLUE
};

struct pair {
    float x, y;
};

struct node {
    float one, row[3], grid[2][2];
    struct pair pair, pairs[2];
    enum colour colour;
    bool flag;
    char name[3];
    void *pointer;
    ump_ref next;
};

static struct ump_order *order;
static int failures;

#define EXPECT(condition) ((condition) ? 0 : (failures += printf("line %d\n", __LINE__) > 0))

static ump_status gather(struct ump_column column)
{
    return ump_to_arrays(order, &column, 1, 1, NULL);
}

#define EXPECT_GATHER(status, member, array)                                          \
    do {                                                                              \
        const struct ump_column column = UMP_HOST_COLUMN(struct node, member, array); \
        EXPECT(gather(column) == (status));                                           \
    } while (0)

static void check_columns(const struct node *node)
{
    static double reals[4], rows[1][3];
    static const struct ump_column constant = UMP_HOST_COLUMN(struct node, row, reals);
    float floats[4];
    void *const untyped = floats;
    unsigned char bytes[8];
    struct pair pairs[2];
    void *pointers[1];
    bool flags[4];
    int whole;

    EXPECT(!gather(constant) && reals[0] == 2 && reals[2] == 4);
    EXPECT_GATHER(UMP_OK, row, rows);
    EXPECT(rows[0][2] == 4);
    EXPECT_GATHER(UMP_OK, grid, reals);
    EXPECT(reals[0] == 5 && reals[3] == 8);
    EXPECT_GATHER(UMP_OK, pair, floats);
    EXPECT(floats[1] == 10);
    EXPECT_GATHER(UMP_OK, pair, pairs);
    EXPECT(pairs[0].y == 10);
    EXPECT_GATHER(UMP_OK, pairs, pairs);
    EXPECT(pairs[1].y == 14);
    EXPECT_GATHER(UMP_OK, one, untyped);
    EXPECT(floats[0] == 1);
    EXPECT_GATHER(UMP_OK, pair, bytes);
    EXPECT(!memcmp(bytes, (const void *)&node->pair, sizeof bytes));
    EXPECT_GATHER(UMP_OK, name, (char *)bytes);
    EXPECT(!strcmp((char *)bytes, "ab"));
    EXPECT_GATHER(UMP_OK, colour, &whole);
    EXPECT(whole == BLUE);
    EXPECT_GATHER(UMP_OK, flag, flags);
    EXPECT(flags[0]);
    EXPECT_GATHER(UMP_OK, pointer, pointers);
    EXPECT(pointers[0] == &failures);
    EXPECT_GATHER(UMP_ERR_INVALID, colour, floats);
    EXPECT_GATHER(UMP_ERR_INVALID, colour, flags);
    EXPECT_GATHER(UMP_ERR_INVALID, flag, &whole);
    EXPECT_GATHER(UMP_ERR_INVALID, grid, &whole);
    EXPECT_GATHER(UMP_ERR_INVALID, row, pairs);
    EXPECT_GATHER(UMP_ERR_INVALID, one, NULL);
}

static void check_results(void)
{
    const struct ump_field field = UMP_FIELD(struct node, one);
    double reals[2] = { 0, 0 }, *at = reals;
    float real = 0;
    int whole;

    EXPECT(!ump_reduce(order, UMP_SUM, field, at++, sizeof *at) && at == reals + 1);
    EXPECT(reals[0] == 1 && reals[1] == 0);
    EXPECT(!ump_reduce(order, UMP_SUM, field, (void *)&real, sizeof real) && real == 1);
    EXPECT(ump_reduce(order, UMP_SUM, field, &whole, sizeof whole) == UMP_ERR_INVALID);
    EXPECT(ump_reduce(order, UMP_SUM, field, NULL, sizeof real) == UMP_ERR_INVALID);
}

int main(void)
{
    const struct node node = { 1,
                               { 2, 3, 4 },
                               { { 5, 6 }, { 7, 8 } },
                               { 9, 10 },
                               { { 11, 12 }, { 13, 14 } },
                               BLUE,
                               true,
                               "ab",
                               &failures,
                               UMP_NIL };
    struct ump_pool_config config = UMP_POOL_CONFIG(struct node, next);
    struct ump_list list = UMP_LIST_INIT;
    struct ump_pool *pool;

    if (ump_pool_create(&config, &pool) || ump_list_append(pool, &list, ump_alloc(pool)))
        return 2;
    *UMP_AT(struct node, pool, list.head) = node;
    if (ump_order_create(UMP_ONE_LIST(pool, &list), &order))
        return 2;
    check_columns(&node);
    check_results();
    ump_order_destroy(order);
    return ump_pool_destroy(pool) || failures;
}
