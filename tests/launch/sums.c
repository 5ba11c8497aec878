/* ump_sum. */
#include "family.h"

#define OWNERS 1500

static void check_sums(struct ump_pool *owners, int32_t offset)
{
    const struct ump_field fields[] = {
        UMP_FIELD(struct owner, tally.i32), UMP_FIELD(struct owner, tally.u32),
        UMP_FIELD(struct owner, tally.i64), UMP_FIELD(struct owner, tally.u64),
        UMP_FIELD(struct owner, tally.f32), UMP_FIELD(struct owner, tally.f64),
    };
    double expected[COUNT_OF(fields)] = { 0 };

    for (ump_ref ref = 1; ref <= OWNERS; ref++) {
        const struct numbers n = numbers_for((int32_t)ref + offset);
        const double values[] = { n.i32, n.u32, (double)n.i64, (double)n.u64, n.f32, n.f64 };

        if (ump_is_live(owners, ref))
            for (size_t i = 0; i < COUNT_OF(fields); i++)
                expected[i] += values[i];
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const double sum = sum_of(owners, fields[i]);

        require(sum == expected[i], "field %zu sums to %.2f, not %.2f", i, sum, expected[i]);
    }
}

CASE(of_each_type_wherever_the_nodes_are)
{
    struct family family = family_build(setting, OWNERS, 0, false);

    assert_ok(set_tallies(family.owners, 1));
    check_sums(family.owners, 1);
    for (ump_ref ref = 3; ref <= OWNERS; ref += 3)
        assert_ok(ump_free(family.owners, ref));
    check_sums(family.owners, 1);
    for (ump_ref ref = 1; ref <= OWNERS; ref++)
        if (ref % 3)
            UMP_AT(struct owner, family.owners, ref)->tally = numbers_for((int32_t)ref + 2);
    check_sums(family.owners, 2);
}

CASE(move_no_nodes)
{
    struct family family = family_build(setting, OWNERS, 0, false);
    struct ump_stats before, after;

    assert_true(sum_of(family.owners, UMP_FIELD(struct owner, total)) == -OWNERS);
    assert_int_equal(stats_of(family.owners).bytes_to_device, 0);

    assert_ok(set_tallies(family.owners, 0));
    before = stats_of(family.owners);
    check_sums(family.owners, 0);
    after = stats_of(family.owners);
    assert_int_equal(after.host_turns, 0);
    assert_int_equal(after.on_device, before.on_device);
    assert_int_equal(after.on_host, before.on_host);
    assert_true(after.bytes_to_host - before.bytes_to_host < after.used_bytes / 10);
    assert_true(after.bytes_to_device - before.bytes_to_device < after.used_bytes / 10);
}

CASE(that_round_are_repeatable)
{
    struct family family = family_build(setting, OWNERS, 0, false);
    const struct ump_field field = UMP_FIELD(struct owner, tally.f64);
    double expected = 0, first;

    for (ump_ref ref = 1; ref <= OWNERS; ref++)
        expected += UMP_AT(struct owner, family.owners, ref)->tally.f64 = 1.0 / ref;
    assert_ok(count_others(UMP_USES(UMP_UPDATES(family.owners)), 0));
    first = sum_of(family.owners, field);
    assert_true(first > expected - 1e-11 && first < expected + 1e-11);
    for (int i = 0; i < 3; i++)
        assert_true(sum_of(family.owners, field) == first);
}

/* In doubles the small terms would be lost, and in 64 bits the unsigned sum would wrap. */
CASE(of_integers_are_exact)
{
    struct family family = family_build(setting, OWNERS, 0, false);

    for (ump_ref ref = 1; ref <= OWNERS; ref++) {
        struct numbers *n = &UMP_AT(struct owner, family.owners, ref)->tally;

        n->i64 = ref <= OWNERS / 2 ? INT64_MAX - 2 : INT64_MIN;
        n->u64 = ref <= 2 ? UINT64_MAX : 11;
        n->i32 = INT32_MIN;
        n->u32 = UINT32_MAX;
    }
    for (int on_host = 1; on_host >= 0; on_host--) {
        assert_true(sum_of(family.owners, UMP_FIELD(struct owner, tally.i64)) == -1.5 * OWNERS);
        assert_true(sum_of(family.owners, UMP_FIELD(struct owner, tally.u64)) ==
                    0x1p65 + (11 * (OWNERS - 2) - 2));
        assert_true(sum_of(family.owners, UMP_FIELD(struct owner, tally.i32)) == -0x1p31 * OWNERS);
        assert_true(sum_of(family.owners, UMP_FIELD(struct owner, tally.u32)) ==
                    (0x1p32 - 1) * OWNERS);
        assert_ok(count_others(UMP_USES(UMP_UPDATES(family.owners)), 0));
    }
}

CASE_FILE("sums", ALWAYS(of_integers_are_exact), ALWAYS(of_each_type_wherever_the_nodes_are),
          ALWAYS(move_no_nodes), ALWAYS(that_round_are_repeatable))
