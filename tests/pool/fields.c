/* UMP_FIELD, and the fields that ump_sum refuses. */
#include "api.h"

struct mixture {
    int32_t i32;
    uint32_t u32;
    long long i64;
    uint64_t u64;
    float f32[3];
    struct {
        const double f64;
    } inner;
    ump_ref ref;
    short narrow;
    bool flag;
    long double wide;
};

#define assert_field(member, expected)                                      \
    do {                                                                    \
        assert_int_equal(UMP_FIELD(struct mixture, member).type, expected); \
        assert_int_equal(UMP_FIELD(struct mixture, member).offset,          \
                         offsetof(struct mixture, member));                 \
    } while (0)

static struct ump_pool *open_mixtures(void)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct mixture);
    const struct mixture extremes = { .i32 = INT32_MIN,
                                      .u32 = UINT32_MAX,
                                      .i64 = INT64_MIN,
                                      .u64 = UINT64_MAX,
                                      .f32 = { 0, 0, 0x1p127f } };
    struct ump_pool *pool = pool_open(config, "mixtures");

    for (int i = 0; i < 4; i++)
        assert_ok(ump_node_write(pool, must_alloc(pool), &extremes));
    return pool;
}

CASE(fields_know_their_types)
{
    assert_field(i32, UMP_INT32);
    assert_field(u32, UMP_UINT32);
    assert_field(i64, UMP_INT64);
    assert_field(u64, UMP_UINT64);
    assert_field(f32[2], UMP_FLOAT);
    assert_field(inner.f64, UMP_DOUBLE);
    assert_field(ref, UMP_UINT32);
}

CASE(sums_go_beyond_the_range_of_the_field)
{
    struct ump_pool *pool = open_mixtures();

    assert_true(sum_of(pool, UMP_FIELD(struct mixture, i32)) == -0x1p33);
    assert_true(sum_of(pool, UMP_FIELD(struct mixture, u32)) == 0x1p34 - 4);
    assert_true(sum_of(pool, UMP_FIELD(struct mixture, i64)) == -0x1p65);
    assert_true(sum_of(pool, UMP_FIELD(struct mixture, u64)) == 0x1p66);
    assert_true(sum_of(pool, UMP_FIELD(struct mixture, f32[2])) == 0x1p129);
}

CASE(fields_that_cannot_be_summed)
{
    const struct ump_field bad[] = {
        UMP_FIELD(struct mixture, narrow),     UMP_FIELD(struct mixture, flag),
        UMP_FIELD(struct mixture, wide),       { 0, (enum ump_type)(UMP_DOUBLE + 1) },
        { sizeof(struct mixture), UMP_INT32 }, { sizeof(struct mixture) - 4, UMP_DOUBLE },
        { SIZE_MAX - 3, UMP_FLOAT },           { 2, UMP_FLOAT },
    };
    struct ump_pool *pool = open_mixtures();
    double sum;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(ump_sum(pool, bad[i], &sum), UMP_ERR_INVALID, "mixtures", "field");
}

CASE_FILE("fields", ALWAYS(fields_know_their_types), ALWAYS(sums_go_beyond_the_range_of_the_field),
          ALWAYS(fields_that_cannot_be_summed))
