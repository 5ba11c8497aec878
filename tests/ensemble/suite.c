/* Makes a test of each case in each place: PLACE/CASE. */
#include "suite.h"

#include "examples/trials_exact.h"
#include "tests/support/machine.h"
#include <math.h>

#define MOST_TESTS 256
#define MOST_HELD 64

static struct test {
    char name[96];
    void (*run)(enum ump_trial_memory);
    enum ump_trial_memory place;
} tests[MOST_TESTS];

static struct ump_ensemble *ensembles[MOST_HELD];
static char *texts[MOST_HELD];
static size_t test_count, ensemble_count, text_count;

void suite_add(const char *name, void (*run)(enum ump_trial_memory), unsigned places)
{
    static const char *const names[] = { "auto", "shared", "slab", "host" };

    for (unsigned place = 0; place < COUNT_OF(names); place++) {
        if (!(places >> place & 1))
            continue;
        require(test_count < MOST_TESTS, "raise MOST_TESTS");

        struct test *test = &tests[test_count++];

        *test = (struct test){ .run = run, .place = (enum ump_trial_memory)place };
        snprintf(test->name, sizeof test->name, "%s/%s", names[place], name);
    }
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

static void run_one(void **state)
{
    const struct test *test = *state;
    const struct target target = { "linux", test->place == UMP_TRIAL_HOST ? "host" : "mirror" };

    machine_begin(&target);
    fixture_begin(target.backend);
    test->run(test->place);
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
    static struct CMUnitTest units[MOST_TESTS];

    select_tests(argc, argv);
    for (size_t i = 0; i < test_count; i++)
        units[i] = (struct CMUnitTest){ tests[i].name, run_one, NULL, clean_up, &tests[i] };
    return _cmocka_run_group_tests("ensembles", units, test_count, NULL, NULL) != 0;
}
