#include "suite.h"

#include "examples/trials_exact.h"
#include "tests/support/machine.h"
#include <math.h>

#define MOST_HELD 64

static const struct setting settings[] = {
    { .name = "auto", .backend = "mirror", .index = UMP_TRIAL_AUTO },
    { .name = "shared", .backend = "mirror", .index = UMP_TRIAL_SHARED },
    { .name = "slab", .backend = "mirror", .index = UMP_TRIAL_SLAB },
    { .name = "host", .backend = "host", .index = UMP_TRIAL_HOST },
};

static struct ump_ensemble *ensembles[MOST_HELD];
static char *texts[MOST_HELD];
static size_t ensemble_count, text_count;

enum ump_trial_memory memory_of(const struct setting *setting)
{
    return (enum ump_trial_memory)setting->index;
}

bool in_gpu_memory(const struct setting *setting)
{
    return memory_of(setting) == UMP_TRIAL_SHARED || memory_of(setting) == UMP_TRIAL_SLAB;
}

bool in_any_memory(const struct setting *setting)
{
    return !in_auto_memory(setting);
}

bool in_auto_memory(const struct setting *setting)
{
    return memory_of(setting) == UMP_TRIAL_AUTO;
}

struct ump_ensemble_config config_for(enum ump_trial_memory place, uint64_t trials,
                                      const struct ump_tally_config *tallies, size_t count)
{
    struct ump_ensemble_config config = UMP_ENSEMBLE_CONFIG;

    config.memory = place;
    config.trials = trials;
    config.seed = 0x123456789abcdef;
    config.tallies = tallies;
    config.tally_count = (uint32_t)count;
    return config;
}

struct ump_ensemble **new_ensemble(void)
{
    require(ensemble_count < MOST_HELD, "raise MOST_HELD");
    ensembles[ensemble_count] = NULL;
    return &ensembles[ensemble_count++];
}

struct ump_ensemble_info info_of(const struct ump_ensemble *ensemble)
{
    struct ump_ensemble_info info;

    assert_ok(ump_ensemble_info(ensemble, &info));
    return info;
}

struct ump_tally tally_of(const struct ump_ensemble *ensemble, uint32_t index)
{
    struct ump_tally tally;

    assert_ok(ump_ensemble_tally(ensemble, index, &tally));
    return tally;
}

const char *text_of(const struct ump_ensemble *ensemble, enum ump_format format)
{
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);

    require(file && text_count < MOST_HELD, "no room for a text");
    assert_ok(ump_ensemble_write(ensemble, format, file));
    fclose(file);
    return texts[text_count++] = text;
}

void assert_near(double found, double expected, double tolerance)
{
    require(fabs(found - expected) <= tolerance, "%.17g is not within %g of %.17g", found,
            tolerance, expected);
}

/* The cube root of chi-square is close to normal (Wilson and Hilferty). */
void assert_fits(const uint64_t *counts, const double *chances, uint32_t bins)
{
    const struct fit fit = fit_counts(counts, chances, bins);
    const double variance = 2 / (9.0 * fit.freedom);

    require(fabs(cbrt(fit.chi_square / fit.freedom) - 1 + variance) < 4.4 * sqrt(variance),
            "chi-square is %g for %u degrees of freedom", fit.chi_square, fit.freedom);
}

static void release(void)
{
    while (ensemble_count)
        ump_ensemble_destroy(ensembles[--ensemble_count]);
    while (text_count)
        free(texts[--text_count]);
}

static void run_one(const struct test_case *test_case, const struct setting *setting)
{
    const struct target target = { "linux", setting->backend };

    machine_begin(&target);
    fixture_begin(target.backend);
    test_case->run(setting);
    release();
    fixture_end();
    machine_end();
}

static int clean_up(void **state)
{
    release();
    return fixture_abandon(state);
}

int main(int argc, char **argv)
{
    const struct suite suite = { .settings = settings,
                                 .setting_count = COUNT_OF(settings),
                                 .offers = machine_offers,
                                 .run = run_one,
                                 .tear_down = clean_up };

    return run_suite(&suite, argc, argv);
}
