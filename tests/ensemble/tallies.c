/* What tallies make of known values. */
#include "kernels.h"
#include "suite.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <umpool/detail/tally.h>

#define ROUNDS 1000

/* Each value is recorded ROUNDS times. */
static struct ump_tally tally_script(enum ump_trial_memory place, struct ump_tally_config tally,
                                     struct script script)
{
    const struct ump_ensemble_config config =
        config_for(place, (uint64_t)script.count * ROUNDS, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();

    tally.name = "x";
    script.tallies = 1;
    assert_ok(recite(&config, script, ensemble));

    const ump_status status = ump_ensemble_run(*ensemble);

    if (tally_of(*ensemble, 0).rejected)
        assert_refused(status, UMP_ERR_INVALID, "tally 'x' leaves out", "NaN");
    else
        assert_ok(status);
    return tally_of(*ensemble, 0);
}

static void assert_statistics(struct ump_tally tally, double mean, double spread, double min,
                              double max)
{
    const double variance = spread * (double)tally.count / (double)(tally.count - 1);

    assert_near(tally.mean, mean, fabs(mean) * 1e-15);
    assert_near(tally.variance, variance, variance * 1e-14);
    assert_near(tally.min, min, 0);
    assert_near(tally.max, max, 0);
}

struct bins {
    uint64_t below, counts[6], above;
};

static void assert_bins(struct ump_tally tally, struct bins expected)
{
    assert_int_equal(tally.below, expected.below * ROUNDS);
    assert_int_equal(tally.above, expected.above * ROUNDS);
    for (uint32_t i = 0; i < tally.bins && i < COUNT_OF(expected.counts); i++)
        assert_int_equal(tally.counts[i], expected.counts[i] * ROUNDS);
}

CASE(statistics_do_not_depend_on_the_bins)
{
    static const struct {
        struct ump_tally_config config;
        struct bins bins;
    } ways[] = {
        { { .bins = 0 }, { 0, { 0 }, 0 } },
        { { .low = -2, .high = 4, .bins = 6 }, { 1, { 1, 0, 2, 0, 0, 1 }, 3 } },
        { { .low = -2, .high = 5, .bins = 3 }, { 1, { 3, 0, 2 }, 2 } },
        { { .low = 100, .high = 101, .bins = 1 }, { 8, { 0 }, 0 } },
        { { .resolution = 0.5, .low = -3, .high = 0, .bins = 6 }, { 0, { 1, 0, 1, 0, 0, 0 }, 6 } },
    };
    const struct script script = { .count = 8, .whole = { -3, -2, 0, 0, 3, 4, 5, 9 } };

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const struct ump_tally tally = tally_script(memory_of(setting), ways[i].config, script);

        assert_int_equal(tally.count, 8 * ROUNDS);
        assert_statistics(tally, 2, 14, -3, 9);
        assert_bins(tally, ways[i].bins);
    }
}

CASE(sums_of_the_widest_values_are_exact)
{
    const struct ump_tally_config plain = { 0 }, binned = { .low = -1, .high = 1, .bins = 2 };
    const struct script ends = { .count = 2, .whole = { INT64_MIN, INT64_MAX } };
    const struct script top = { .count = 2, .whole = { INT64_MAX - 2, INT64_MAX } };
    const struct script bottom = { .count = 2, .whole = { INT64_MIN, INT64_MIN } };

    assert_statistics(tally_script(memory_of(setting), plain, ends), -0.5, 0x1p126, -0x1p63,
                      0x1p63);
    assert_statistics(tally_script(memory_of(setting), plain, top), 0x1p63, 1, 0x1p63, 0x1p63);
    assert_statistics(tally_script(memory_of(setting), plain, bottom), -0x1p63, 0, -0x1p63,
                      -0x1p63);
    assert_bins(tally_script(memory_of(setting), binned, ends), (struct bins){ 1, { 0, 0 }, 1 });
}

CASE(reals_are_rounded_or_rejected)
{
    const struct ump_tally_config config = { .resolution = 0.001, .high = 1, .bins = 3 };
    const struct script script = {
        .count = 10,
        .real = true,
        .reals = { -0.0004, 0.3334, 0.3336, 0.9994, 0.9996, 0.334, NAN, INFINITY, -1e16, 1e300 },
    };
    const struct ump_tally tally = tally_script(memory_of(setting), config, script);

    assert_int_equal(tally.count, 6 * ROUNDS);
    assert_int_equal(tally.rejected, 4 * ROUNDS);
    assert_statistics(tally, 0.5,
                      (0.333 * 0.333 + 2 * 0.334 * 0.334 + 0.999 * 0.999 + 1) / 6 - 0.25, 0, 1);
    assert_bins(tally, (struct bins){ 0, { 2, 2, 1 }, 1 });
    assert_near(ump_tally_edge(&tally, 1), 0.334, 0);
    assert_near(ump_tally_edge(&tally, 3), 1, 0);
    assert_true(isnan(ump_tally_edge(&tally, 4)));
}

CASE(bins_are_where_they_were_put)
{
    static const struct {
        struct ump_tally_config config;
        struct bins bins;
        double second_edge;
    } ways[] = {
        { { NULL, 0, 0.5, 6.5, 6 }, { 1, { 1, 1, 1, 1, 1, 1 }, 1 }, 1.5 },
        { { NULL, 1, 0.5, 6.5, 6 }, { 1, { 1, 1, 1, 1, 1, 1 }, 1 }, 1.5 },
        { { NULL, 0, -0.5, 5.5, 6 }, { 0, { 1, 1, 1, 1, 1, 1 }, 2 }, 0.5 },
        { { NULL, 0, 0.4, 6.4, 2 }, { 1, { 3, 3 }, 1 }, 3.4 },
        { { NULL, 1, 0.1, 5.8, 3 }, { 1, { 1, 2, 2 }, 2 }, 2 },
        { { NULL, 0.5, 1.1, 6.1, 2 }, { 2, { 2, 3 }, 1 }, 3.6 },
        { { NULL, 0, 1, 4, 6 }, { 1, { 1, 0, 1, 0, 1, 0 }, 4 }, 1.5 },
        { { NULL, 0, -1e300, 1e300, 2 }, { 0, { 0, 8 }, 0 }, 0 },
    };
    struct script script = { 8, .whole = { 0, 1, 2, 3, 4, 5, 6, 7 },
                             .reals = { 0, 1, 2, 3, 4, 5, 6, 7 } };

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        script.real = i % 2;

        const struct ump_tally tally = tally_script(memory_of(setting), ways[i].config, script);

        assert_statistics(tally, 3.5, 5.25, 0, 7);
        assert_bins(tally, ways[i].bins);
        assert_near(ump_tally_edge(&tally, 0), ways[i].config.low, 0);
        assert_near(ump_tally_edge(&tally, 1), ways[i].second_edge, 0);
        assert_near(ump_tally_edge(&tally, tally.bins), ways[i].config.high, 0);
    }
}

CASE(a_real_on_an_edge_is_in_the_bin_above)
{
    const struct ump_tally_config config = { .low = 0.1, .high = 0.7, .bins = 6 };
    const struct script script = {
        10, .real = true, .reals = { 0, 0.1, 0.2, nextafter(0.3, 0), 0.3, 0.4, 0.5, 0.6, 0.7, 1 }
    };
    const struct ump_tally tally = tally_script(memory_of(setting), config, script);

    assert_bins(tally, (struct bins){ 1, { 1, 2, 1, 1, 1, 1 }, 2 });
    assert_near(ump_tally_edge(&tally, 2), 0.3, 0);
    assert_near(tally.resolution, 0, 0);
}

/* With 3000 bins, a GPU has no shared memory for the sums of reals. */
CASE(reals_and_whole_numbers_share_a_tally)
{
    const struct script script = { 7, .real = true,
                                   .reals = { -1.5, 0, 0.25, 1, 1.75, 4.5, -INFINITY } };

    for (uint32_t bins = 3; bins <= 3000; bins *= 1000) {
        const struct ump_tally tally = tally_script(
            memory_of(setting), (struct ump_tally_config){ .high = bins, .bins = bins }, script);

        assert_int_equal(tally.rejected, ROUNDS);
        assert_statistics(tally, 1, 3.4375, -1.5, 4.5);
        assert_bins(tally, (struct bins){ 1, { 2, 2, 0, 0, bins > 3 }, bins == 3 });
    }
}

CASE(reals_of_any_size_are_summed_exactly)
{
    const struct ump_tally_config plain = { 0 };
    const struct script cancelling = { 4, .real = true, .reals = { DBL_MAX, 0.1, -DBL_MAX, 0.1 } };
    const struct script least = { 2, .real = true, .reals = { 0x1p-1074, 0x3p-1074 } };
    const struct script close = { 2, .real = true, .reals = { 1e9 + 0x1p-23, 1e9 + 0x3p-23 } };

    assert_near(tally_script(memory_of(setting), plain, cancelling).mean, 0.05, 0);
    assert_near(tally_script(memory_of(setting), plain, least).mean, 0x2p-1074, 0);
    assert_statistics(tally_script(memory_of(setting), plain, close), 1e9 + 0x2p-23, 0x1p-46,
                      close.reals[0], close.reals[1]);
    for (int power = -150; power <= 150; power += 100) {
        const double unit = pow(10, power);
        const struct script script = { 2, .real = true, .reals = { -unit, -3 * unit } };

        assert_statistics(tally_script(memory_of(setting), plain, script), -2 * unit, unit * unit,
                          -3 * unit, -unit);
    }
}

CASE(a_histogram_may_outgrow_shared_memory)
{
    const struct ump_tally_config config = { .high = UMP_MAX_BINS, .bins = UMP_MAX_BINS };
    const struct script script = { .count = 3, .whole = { 1, UMP_MAX_BINS - 1, UMP_MAX_BINS } };
    const struct ump_tally tally = tally_script(memory_of(setting), config, script);

    assert_int_equal(tally.count, 3 * ROUNDS);
    assert_int_equal(tally.counts[1], ROUNDS);
    assert_int_equal(tally.counts[UMP_MAX_BINS - 1], ROUNDS);
    assert_int_equal(tally.above, ROUNDS);
}

CASE(tallies_keep_apart)
{
    struct ump_tally_config tallies[UMP_MAX_TALLIES] = { { 0 } };
    const struct ump_ensemble_config config =
        config_for(memory_of(setting), 2 * (uint64_t)ROUNDS, tallies, UMP_MAX_TALLIES);
    const struct script script = { 2, UMP_MAX_TALLIES - 1, .whole = { -64, 192 } };
    struct ump_ensemble **ensemble = new_ensemble();
    char names[UMP_MAX_TALLIES][2] = { "" };

    for (uint32_t i = 0; i < UMP_MAX_TALLIES; i++) {
        names[i][0] = (char)('a' + i);
        tallies[i] = (struct ump_tally_config){ names[i], 64.0 / (1 << i), 0, 64 * i, i };
    }
    assert_ok(recite(&config, script, ensemble));
    names[0][0] = 'z';
    assert_ok(ump_ensemble_run(*ensemble));
    assert_string_equal(tally_of(*ensemble, 0).name, "a");
    for (uint32_t i = 0; i < script.tallies; i++) {
        const struct ump_tally tally = tally_of(*ensemble, i);

        assert_statistics(tally, 64, 128 * 128, -64, 192);
        assert_true(i <= 3 || tally.counts[3] == ROUNDS);
    }

    const struct ump_tally unused = tally_of(*ensemble, script.tallies);

    assert_true(!unused.count && isnan(unused.mean) && isnan(unused.min) && isnan(unused.variance));
}

/* No test could record 2^32 values, so the block's counters start just short of that. */
CASE(a_blocks_counters_carry)
{
    uint64_t totals[UMP_TALLY_BINS_ + 1] = { 0 };
    char *near = calloc(256, 1);
    const struct ump_batch_ batch = { .totals = totals,
                                      .block_threads = 1,
                                      .copies = 1,
                                      .sums_at = 16,
                                      .counters_at = 128,
                                      .shared_counters = true,
                                      .tally_count = 1,
                                      .words = COUNT_OF(totals) };
    const uint32_t nearly = UINT32_MAX - 1;

    require(near, "out of memory");
    memcpy(near + batch.counters_at + sizeof nearly * UMP_TALLY_BINS_, &nearly, 4);
    memcpy(near + batch.sums_at, &nearly, 4);
    for (int i = 0; i < 5; i++) {
        ump_count_(&batch, near, UMP_TALLY_BINS_);
        ump_add_moments_(&batch, near, 0, 0, 0);
    }
    ump_flush_tallies_(&batch, near, 0);
    free(near);
    assert_int_equal(totals[UMP_TALLY_BINS_], (uint64_t)nearly + 5);
    assert_int_equal(totals[UMP_TALLY_COUNT_], (uint64_t)nearly + 5);
}

CASE_FILE("tallies", ONLY_IF(in_any_memory, statistics_do_not_depend_on_the_bins),
          ONLY_IF(in_any_memory, sums_of_the_widest_values_are_exact),
          ONLY_IF(in_any_memory, reals_are_rounded_or_rejected),
          ONLY_IF(in_any_memory, bins_are_where_they_were_put),
          ONLY_IF(in_any_memory, a_real_on_an_edge_is_in_the_bin_above),
          ONLY_IF(in_any_memory, reals_and_whole_numbers_share_a_tally),
          ONLY_IF(in_any_memory, reals_of_any_size_are_summed_exactly),
          ONLY_IF(in_any_memory, a_histogram_may_outgrow_shared_memory),
          ONLY_IF(in_any_memory, tallies_keep_apart), ONLY_IF(on_host, a_blocks_counters_carry))
