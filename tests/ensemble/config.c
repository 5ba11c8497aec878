/* Bad configs and bad calls. */
#include "kernels.h"
#include "suite.h"

#include <math.h>
#include <umpool/detail/batch.h>

static const struct ump_tally_config plain = { .name = "x" };

static void assert_invalid(struct ump_ensemble_config config, const char *cause)
{
    struct ump_ensemble *ensemble = (struct ump_ensemble *)&config;

    assert_refused(draw_each(&config, 0, &ensemble), UMP_ERR_INVALID, "draw_each", cause);
    assert_null(ensemble);
}

CASE(bad_tallies_are_refused)
{
    static const struct {
        struct ump_tally_config tally;
        const char *cause;
    } bad[] = {
        { { .name = NULL }, "tally 1 has no name" },
        { { .name = "" }, "tally 1 has no name" },
        { { .name = "x" }, "both number 0 and number 1" },
        { { .name = "y", .resolution = -1 }, "resolution" },
        { { .name = "y", .resolution = NAN }, "resolution" },
        { { .name = "y", .resolution = INFINITY }, "resolution" },
        { { .name = "y", .resolution = 1e-320 }, "resolution" },
        { { "y", 0, 0, 10, 0 }, "no bins" },
        { { "y", 0, 0, 0, 10 }, "must be below" },
        { { "y", 0, NAN, 1, 1 }, "must be below" },
        { { "y", 1, 0, 1, 10 }, "set a finer one" },
        { { "y", 1, 0, INFINITY, 10 }, "coarser" },
        { { "y", 0, 0, INFINITY, 10 }, "a double cannot hold" },
        { { "y", 0, 1, 1 + 0x1p-52, 10 }, "a double cannot hold" },
        { { "y", 1e-15, 0, 1, 100000 }, "coarser" },
        { { "y", 0, 0, 1e7, UMP_MAX_BINS + 1 }, "may have 1048576" },
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const struct ump_tally_config both[] = { plain, bad[i].tally };

        assert_invalid(config_for(memory_of(setting), 1, both, 2), bad[i].cause);
    }
    assert_invalid(config_for(memory_of(setting), 1, &plain, 0), "0 tallies");
    assert_invalid(config_for(memory_of(setting), 1, NULL, 1), "0 tallies");
    assert_invalid(config_for(memory_of(setting), 1, &plain, UMP_MAX_TALLIES + 1), "17 tallies");
}

CASE(bad_configs_are_refused)
{
    struct ump_ensemble_config config = config_for(memory_of(setting), 1, &plain, 1);

    assert_invalid(config_for(memory_of(setting), 0, &plain, 1), "0 trials");
    assert_invalid(config_for((enum ump_trial_memory)9, 1, &plain, 1), "no ump_trial_memory");
    assert_invalid((struct ump_ensemble_config){ .trials = 1 }, "UMP_ENSEMBLE_CONFIG");
    config.max_nodes = UINT32_MAX;
    assert_invalid(config, "private pool");
    config.max_nodes = 0;
    config.start = pool_open((struct ump_pool_config)UMP_POOL_CONFIG(struct ump_list, head), "a");
    assert_invalid(config, "those of pool 'a' have 8");
    config.start = pool_open((struct ump_pool_config)UMP_POOL_CONFIG(struct bead, previous), "b");
    assert_invalid(config, "same members");
}

CASE(bad_calls_are_refused)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 1, &plain, 1);
    struct ump_ensemble **ensemble = new_ensemble();
    struct ump_tally tally;

    assert_refused(draw_each(NULL, 0, ensemble), UMP_ERR_INVALID, "draw_each", "NULL");
    assert_refused(draw_each(&config, 0, NULL), UMP_ERR_INVALID, "draw_each", "NULL");
    assert_refused(ump_ensemble_run(NULL), UMP_ERR_INVALID, "no ensemble", "to run");
    assert_ok(draw_each(&config, 0, ensemble));
    assert_refused(ump_ensemble_info(*ensemble, NULL), UMP_ERR_INVALID, "_info", "NULL");
    assert_refused(ump_ensemble_replay(*ensemble, 0, NULL), UMP_ERR_INVALID, "_replay", "NULL");
    assert_refused(ump_ensemble_tally(*ensemble, 1, &tally), UMP_ERR_INVALID, "draw", "no tally 1");
    assert_refused(ump_ensemble_write(*ensemble, (enum ump_format)3, stdout), UMP_ERR_INVALID,
                   "draw_each", "no ump_format");
    assert_refused(ump_shutdown(), UMP_ERR_BUSY, "shut down", "ensemble");
    ump_ensemble_destroy(NULL);
}

CASE(a_trial_from_another_release_is_refused)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 1, &plain, 1);
    /* Release 1 had the size of the descriptor, 80, in this place. */
    const uint32_t versions[] = { 0, UMP_KERNEL_ABI_ - 1, UMP_KERNEL_ABI_ + 1, 80 };

    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        const struct ump_trial_kind_ kind = { .version = versions[i], .name = "stale" };
        struct ump_ensemble *ensemble = (struct ump_ensemble *)&config;

        assert_refused(ump_ensemble_create_(&kind, &config, "", &ensemble), UMP_ERR_INVALID,
                       "stale", "recompile this file");
        assert_null(ensemble);
    }
}

/* Programs have these compiled in, and they carry no size. */
CASE(layouts_are_pinned)
{
    assert_int_equal(sizeof(struct ump_tally_config), 40);
    assert_int_equal(offsetof(struct ump_tally_config, resolution), 8);
    assert_int_equal(offsetof(struct ump_tally_config, bins), 32);
    assert_int_equal(sizeof(struct ump_tally_rule_), 40);
    assert_int_equal(UMP_TOTAL_HEAD_, 20);
    assert_int_equal(UMP_TALLY_BINS_, 13);
}

CASE_FILE("config", ONLY_IF(on_host, bad_tallies_are_refused),
          ONLY_IF(on_host, bad_configs_are_refused), ONLY_IF(on_host, bad_calls_are_refused),
          ONLY_IF(on_host, a_trial_from_another_release_is_refused),
          ONLY_IF(on_host, layouts_are_pinned))
