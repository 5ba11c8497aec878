/* What needs the library's insides, or a GPU that fails on demand. */
#include "kernels.h"
#include "suite.h"

#include "ensemble/ensemble.h"
#include "tests/fake_cuda/double.h"

static const struct ump_tally_config tally = { .name = "x", .high = 7, .bins = 7 };
static const struct script week = { 7, 1, .whole = { 0, 1, 2, 3, 4, 5, 6 } };

CASE(trial_numbers_have_64_bits)
{
    struct ump_ensemble_config config = config_for(memory_of(setting), UINT64_MAX, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();
    const uint64_t firsts[] = { UINT32_MAX - 1, UINT64_MAX - 3 };
    uint64_t counts[7] = { 0 };

    config.threads = 64;
    assert_ok(recite(&config, week, ensemble));
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        assert_ok(ump_engine_run(*ensemble, firsts[i], 3, (*ensemble)->totals));
        for (uint64_t k = 0; k < 3; k++)
            counts[(firsts[i] + k) % 7]++;
    }
    assert_memory_equal(tally_of(*ensemble, 0).counts, counts, sizeof counts);
}

CASE(a_count_is_refused_before_it_wraps)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 100, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();

    assert_ok(recite(&config, week, ensemble));
    (*ensemble)->totals[UMP_TOTAL_HEAD_ + UMP_TALLY_BINS_ + 6] = UINT64_MAX - 1;
    assert_ok(ump_engine_run(*ensemble, 0, 1, (*ensemble)->totals));
    assert_refused(ump_engine_run(*ensemble, 1, 1, (*ensemble)->totals), UMP_ERR_INVALID, "recite",
                   "2^64");
    assert_int_equal(tally_of(*ensemble, 0).count, UINT64_MAX);
    assert_near(tally_of(*ensemble, 0).mean, 6, 1e-15);
}

CASE(batches_follow_the_time_that_they_take)
{
    static const struct {
        uint64_t planned, ran;
        double seconds;
        uint64_t next;
    } steps[] = {
        { 100, 100, 0, 800 },
        { 800, 800, 0.02, 2000 },
        { 2000, 2000, 0.2, 500 },
        { 500, 500, 60, 100 },
        { 2000, 10, 0.001, 2000 },
        { 2000, 1000, 0.1, 500 },
        { 2000000000, 2000000000, 0.001, 2147483600 },
    };

    for (size_t i = 0; i < COUNT_OF(steps); i++)
        assert_int_equal(
            ump_engine_tune_batch(100, steps[i].planned, steps[i].ran, steps[i].seconds),
            steps[i].next);
}

CASE(a_run_goes_on_after_a_refused_launch)
{
    struct ump_ensemble_config config = config_for(memory_of(setting), 70, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();

    config.batch = 10;
    assert_ok(recite(&config, week, ensemble));
    dbl_fail_launch(3, cudaErrorLaunchOutOfResources);
    assert_refused(ump_ensemble_run(*ensemble), UMP_ERR_DEVICE, "recite", "GPU failed");
    assert_int_equal(info_of(*ensemble).finished, 20);
    assert_ok(ump_ensemble_run(*ensemble));
    for (uint32_t day = 0; day < 7; day++)
        assert_int_equal(tally_of(*ensemble, 0).counts[day], 10);
}

CASE(a_fault_keeps_the_batches_before_it)
{
    struct ump_ensemble_config config = config_for(memory_of(setting), 70, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();

    config.batch = 10;
    assert_ok(recite(&config, week, ensemble));
    dbl_fault_kernel(2);
    for (int i = 0; i < 2; i++)
        assert_refused(ump_ensemble_run(*ensemble), UMP_ERR_DEVICE, "recite", "GPU failed");
    assert_int_equal(tally_of(*ensemble, 0).count, 10);
    ump_ensemble_destroy(*ensemble);
    *ensemble = NULL;
    ump_shutdown();
    dbl_reset(NULL); /* a dead context keeps its memory */
}

CASE(a_card_without_room_is_an_error)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 70, &tally, 1);

    dbl_fail_named("cudaMalloc", 1, cudaErrorMemoryAllocation);
    assert_refused(recite(&config, week, new_ensemble()), UMP_ERR_NOMEM, "recite", "memory");
}

CASE(the_environment_can_keep_trials_off_the_gpu)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 70, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();

    set_option("UMPOOL_BACKEND", "recite=host");
    assert_ok(recite(&config, week, ensemble));
    assert_int_equal(info_of(*ensemble).memory, UMP_TRIAL_HOST);
}

CASE(a_rule_gives_an_ensemble_its_device)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 7, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();
    struct dbl_config machine = dbl_default_config();

    machine.devices = 2;
    dbl_reset(&machine);
    set_option("UMPOOL_DEVICE", "0,recite=1");
    assert_ok(recite(&config, week, ensemble));
    assert_ok(ump_ensemble_run(*ensemble));
    assert_int_equal(info_of(*ensemble).device, 1);
    assert_near(tally_of(*ensemble, 0).mean, 3, 1e-15);
}

CASE_FILE("inside", ONLY_IF(in_any_memory, trial_numbers_have_64_bits),
          ONLY_IF(on_host, a_count_is_refused_before_it_wraps),
          ONLY_IF(on_host, batches_follow_the_time_that_they_take),
          ONLY_IF(in_gpu_memory, a_run_goes_on_after_a_refused_launch),
          ONLY_IF(in_gpu_memory, a_fault_keeps_the_batches_before_it),
          ONLY_IF(in_gpu_memory, a_card_without_room_is_an_error),
          ONLY_IF(in_gpu_memory, the_environment_can_keep_trials_off_the_gpu),
          ONLY_IF(in_gpu_memory, a_rule_gives_an_ensemble_its_device))
