/* The trial of the trials example, against theory and against itself. */
#include "suite.h"

#include "examples/trials.h"
#include "examples/trials_exact.h"
#include <umpool/random.h>

#define LENGTH 10
#define OUTCOMES 46

static const struct ump_tally_config swaps = { .name = "swaps",
                                               .high = OUTCOMES,
                                               .bins = OUTCOMES };

static struct ump_ensemble *create(struct ump_ensemble_config config)
{
    struct ump_ensemble **ensemble = new_ensemble();

    config.max_nodes = LENGTH + 1;
    assert_ok(bubble_sort(&config, (struct shuffle){ LENGTH }, ensemble));
    assert_int_equal(info_of(*ensemble).memory, config.memory);
    return *ensemble;
}

static struct ump_ensemble *run(struct ump_ensemble_config config)
{
    struct ump_ensemble *ensemble = create(config);

    assert_ok(ump_ensemble_run(ensemble));
    return ensemble;
}

static uint32_t pairs_out_of_order(const uint32_t *values, uint32_t length)
{
    uint32_t pairs = 0;

    for (uint32_t i = 0; i < length; i++)
        for (uint32_t k = i + 1; k < length; k++)
            pairs += values[i] > values[k];
    return pairs;
}

CASE(the_exact_distribution_is_that_of_every_list)
{
    const struct chances small = exact_swaps(6, 4), real = exact_swaps(LENGTH, VALUES);
    double counted[16] = { 0 }, sum = 0, mean = 0;

    for (uint32_t list = 0; list < 4096; list++) {
        uint32_t values[6];

        for (uint32_t i = 0; i < 6; i++)
            values[i] = list >> 2 * i & 3;
        counted[pairs_out_of_order(values, 6)]++;
    }
    for (size_t i = 0; i < COUNT_OF(counted); i++)
        assert_near(small.of[i], counted[i] / 4096, 1e-15);
    for (int i = 0; i < OUTCOMES; i++) {
        sum += real.of[i];
        mean += real.of[i] * i;
    }
    assert_near(sum, 1, 1e-13);
    assert_near(mean, 22.275, 1e-11);
}

CASE(swaps_fit_the_exact_distribution)
{
    const struct ump_tally tally =
        tally_of(run(config_for(memory_of(setting), 400000, &swaps, 1)), 0);
    const struct chances exact = exact_swaps(LENGTH, VALUES), few_ties = exact_swaps(LENGTH, 2000);

    assert_int_equal(tally.count, 400000);
    assert_fits(tally.counts, exact.of, OUTCOMES);
    /* The sample is large enough to tell. */
    assert_true(fit_counts(tally.counts, few_ties.of, OUTCOMES).chi_square > 200);
}

CASE(swaps_are_those_of_arrays)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 10007, &swaps, 1);
    uint64_t counts[OUTCOMES] = { 0 };

    for (uint64_t trial = 0; trial < config.trials; trial++) {
        struct ump_random random = ump_random_stream(config.seed, trial);
        uint32_t values[LENGTH];

        for (uint32_t i = LENGTH; i-- > 0;)
            values[i] = ump_random_below(&random, VALUES);
        counts[pairs_out_of_order(values, LENGTH)]++;
    }
    assert_memory_equal(tally_of(run(config), 0).counts, counts, sizeof counts);
}

CASE(threads_and_batches_change_nothing)
{
    static const struct {
        uint32_t threads, batch;
    } ways[] = { { 0, 0 }, { 1, 0 }, { 2, 7 }, { 33, 1000 }, { 1000, 2999 }, { 0, 3002 } };
    struct ump_ensemble_config config = config_for(UMP_TRIAL_HOST, 3001, &swaps, 1);

    config.threads = 1;

    const char *serial = text_of(run(config), UMP_FORMAT_JSON);

    config.memory = memory_of(setting);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        config.threads = ways[i].threads;
        config.batch = ways[i].batch;

        const struct ump_ensemble *ensemble = run(config);

        assert_string_equal(text_of(ensemble, UMP_FORMAT_JSON), serial);
        if (config.batch)
            assert_int_equal(info_of(ensemble).batches, (3001 + config.batch - 1) / config.batch);
    }
}

CASE(memory_does_not_grow_with_the_trials)
{
    const struct ump_ensemble_info few =
        info_of(create(config_for(memory_of(setting), 1000000000, &swaps, 1)));
    const struct ump_ensemble_info all =
        info_of(create(config_for(memory_of(setting), UINT64_MAX, &swaps, 1)));

    assert_int_equal(all.host_bytes, few.host_bytes);
    assert_int_equal(all.device_bytes, few.device_bytes);
    assert_int_equal(all.trials, UINT64_MAX);
}

CASE(a_second_run_adds_nothing)
{
    struct ump_ensemble *ensemble = run(config_for(memory_of(setting), 1, &swaps, 1));

    assert_ok(ump_ensemble_run(ensemble));
    assert_int_equal(tally_of(ensemble, 0).count, 1);
}

CASE_FILE("swaps", ONLY_IF(on_host, the_exact_distribution_is_that_of_every_list),
          ONLY_IF(in_any_memory, swaps_fit_the_exact_distribution),
          ONLY_IF(in_any_memory, swaps_are_those_of_arrays),
          ONLY_IF(in_any_memory, threads_and_batches_change_nothing),
          ONLY_IF(in_any_memory, memory_does_not_grow_with_the_trials),
          ONLY_IF(in_any_memory, a_second_run_adds_nothing))
