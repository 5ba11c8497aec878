#include "dice.h"

#include "tests/support/check.h"
#include <signal.h>
#include <string.h>
#include <umpool/trial.h>
#include <unistd.h>

int dice_bonus, dice_signal;
unsigned dice_microseconds;
uint64_t dice_faulty = UINT64_MAX, dice_first_fraction;

UMP_TRIAL(dice, trial, struct die, next, struct cast, cast)
{
    const int64_t face = ump_random_u32(&trial->random) % cast->sides + 1;

    if (dice_signal) {
        raise(dice_signal);
        dice_signal = 0;
    }
    if (dice_microseconds)
        usleep(dice_microseconds);
    if (cast->overflow_every && trial->number % cast->overflow_every == 0)
        while (ump_trial_alloc(trial) != UMP_NIL)
            continue;
    ump_record_int(trial, trial->number == dice_faulty ? 2 : 0, face + dice_bonus);
    /* Its sum shows a trial that ran twice or not at all. */
    ump_record_real(trial, 1,
                    (double)trial->number / (trial->number < dice_first_fraction ? 1 : 4) - 100);
}

struct ump_ensemble_config dice_config(void)
{
    static const struct ump_tally_config tallies[] = {
        { .name = "face", .low = 1, .high = 6, .bins = 5 },
        { .name = "number", .resolution = 0.25, .low = -50, .high = 50, .bins = 4 },
    };
    struct ump_ensemble_config config = UMP_ENSEMBLE_CONFIG;

    config.trials = DICE_TRIALS;
    config.seed = 7;
    config.tallies = tallies;
    config.tally_count = COUNT_OF(tallies);
    config.max_nodes = 2;
    config.batch = DICE_BATCH;
    config.threads = 1;
    config.memory = UMP_TRIAL_HOST;
    return config;
}

struct ump_ensemble *make_dice(struct ump_ensemble_config config, struct cast cast)
{
    struct ump_ensemble *ensemble;

    assert_ok(dice(&config, cast, &ensemble));
    return ensemble;
}

uint64_t count_finished(const struct ump_ensemble *ensemble)
{
    struct ump_ensemble_info info;

    assert_ok(ump_ensemble_info(ensemble, &info));
    return info.finished;
}

static char *as_json(const struct ump_ensemble *ensemble)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);

    require(file, "open_memstream failed");
    assert_ok(ump_ensemble_write(ensemble, UMP_FORMAT_JSON, file));
    assert_int_equal(fclose(file), 0);
    return text;
}

void assert_as_one_run(const struct ump_ensemble *ensemble, struct ump_ensemble_config config,
                       struct cast cast)
{
    dice_microseconds = 0;
    config.batch = 0;
    config.memory = UMP_TRIAL_HOST;

    struct ump_ensemble *plain = make_dice(config, cast);

    assert_status(ump_ensemble_run(plain), cast.overflow_every ? UMP_ERR_FULL : UMP_OK);

    char *got = as_json(ensemble), *expected = as_json(plain);

    assert_string_equal(got, expected);
    free(got);
    free(expected);
    ump_ensemble_destroy(plain);
}

void assert_failure(ump_status status, ump_status expected, const char *cause)
{
    assert_status(status, expected);
    require(strstr(ump_last_message(), cause), "'%s' is not in: %s", cause, ump_last_message());
}

bool stop_after(const struct ump_progress *progress, void *data)
{
    return progress->finished < *(const uint64_t *)data;
}
