/* Random streams. */
#include "kernels.h"
#include "suite.h"

#include <umpool/random.h>

/* The three for philox4x32 with 10 rounds in Random123's kat_vectors. */
CASE(philox_gives_the_known_answers)
{
    struct {
        uint32_t counter[4], key[2], answer[4];
    } known[] = {
        { { 0, 0, 0, 0 }, { 0, 0 }, { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 } },
        { { ~0u, ~0u, ~0u, ~0u },
          { ~0u, ~0u },
          { 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd } },
        { { 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 },
          { 0xa4093822, 0x299f31d0 },
          { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 } },
    };
    struct ump_random zero = ump_random_stream(0, 0);

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        ump_philox(known[i].counter, known[i].key[0] | (uint64_t)known[i].key[1] << 32);
        assert_memory_equal(known[i].counter, known[i].answer, sizeof known[i].answer);
    }
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(ump_random_u32(&zero), known[0].answer[i]);
}

static struct ump_random stuck_at(uint32_t word)
{
    return (struct ump_random){ .word_ = { word, word, word, word }, .left_ = 4 };
}

CASE(draws_keep_to_their_ranges)
{
    struct ump_random r = stuck_at(UINT32_MAX);

    assert_true(ump_random_float(&r) == 1 - 0x1p-24f);
    assert_true(ump_random_double(&r) == 1 - 0x1p-53);
    assert_int_equal(ump_random_below(&r, 0), UINT32_MAX);
    r = stuck_at(UINT32_MAX);
    assert_int_equal(ump_random_below(&r, 1), 0);
    assert_int_equal(ump_random_between(&r, INT64_MAX, INT64_MAX), INT64_MAX);
    assert_int_equal(ump_random_between(&r, INT64_MIN, INT64_MAX), INT64_MAX);

    struct ump_random rising = ump_random_stream(1, 2), falling = rising;

    for (int i = 0; i < 20; i++)
        assert_int_equal(ump_random_between(&falling, 6, 1), ump_random_between(&rising, 1, 6));
    r = stuck_at(UINT32_MAX);
    assert_near(ump_random_normal(&r), 8.57, 0.01);
    r = stuck_at(UINT32_MAX);
    assert_true(ump_random_normal_float(&r) == 0);
    r = stuck_at(0);
    assert_true(ump_random_normal(&r) == 0);
    r = stuck_at(0);
    assert_near(ump_random_normal_float(&r), 6.76, 0.01);
}

static void assert_uniform(struct ump_tally tally)
{
    double chances[64];

    for (uint32_t i = 0; i < tally.bins; i++)
        chances[i] = 1.0 / tally.bins;
    assert_int_equal(tally.below + tally.above, 0);
    assert_fits(tally.counts, chances, tally.bins);
}

static void assert_normal(struct ump_tally tally)
{
    double chances[64];

    for (uint32_t i = 0; i < tally.bins; i++)
        chances[i] = (erf(ump_tally_edge(&tally, i + 1) / M_SQRT2) -
                      erf(ump_tally_edge(&tally, i) / M_SQRT2)) /
                     2;
    assert_fits(tally.counts, chances, tally.bins);
    assert_near(tally.variance, 1, 5 * sqrt(2 / (double)tally.count));
}

CASE(draws_have_their_distributions)
{
    const struct ump_tally_config tallies[DRAWS] = {
        [DRAW_WORD] = { .name = "word" },
        [DRAW_THIRDS] = { .name = "thirds", .high = 9, .bins = 9 },
        [DRAW_WIDE] = { .name = "wide", .high = 12, .bins = 12 },
        [DRAW_DIE] = { .name = "die", .low = -2, .high = 4, .bins = 6 },
        [DRAW_FLOAT] = { "float", 0x1p-24, 0, 1, 64 },
        [DRAW_DOUBLE] = { "double", 0x1p-53, 0, 1, 64 },
        [DRAW_NORMAL] = { "normal", 1e-9, -8, 8, 64 },
        [DRAW_NORMAL_FLOAT] = { "normal float", 1e-9, -8, 8, 64 },
    };
    const struct ump_ensemble_config config =
        config_for(memory_of(setting), 1 << 16, tallies, DRAWS);
    struct ump_ensemble **ensemble = new_ensemble();
    uint64_t sum = 0;

    assert_ok(draw_each(&config, 0, ensemble));
    assert_ok(ump_ensemble_run(*ensemble));
    for (uint64_t trial = 0; trial < config.trials; trial++) {
        uint32_t third_block[4] = { 2, 0, (uint32_t)trial, 0 };

        ump_philox(third_block, config.seed);
        sum += third_block[0];
    }
    assert_near(tally_of(*ensemble, DRAW_WORD).mean, (double)sum / (1 << 16), 0);
    for (uint32_t draw = DRAW_THIRDS; draw <= DRAW_DOUBLE; draw++)
        assert_uniform(tally_of(*ensemble, draw));
    assert_normal(tally_of(*ensemble, DRAW_NORMAL));
    assert_normal(tally_of(*ensemble, DRAW_NORMAL_FLOAT));
}

CASE_FILE("random", ONLY_IF(on_host, philox_gives_the_known_answers),
          ONLY_IF(on_host, draws_keep_to_their_ranges),
          ONLY_IF(in_any_memory, draws_have_their_distributions))
