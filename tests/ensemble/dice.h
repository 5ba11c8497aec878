/* A small trial for tests of long runs. The .ck files were made with it, so it must not change. */
#pragma once

#include <umpool.h>

/* Both have padding. Where the compiler cannot clear it, that of the arguments is spelt out. */
#if defined __clang__ || __GNUC__ < 11
#define PADDING_IS_CLEARED 0
#else
#define PADDING_IS_CLEARED 1
#endif

struct die {
    uint8_t face;
    ump_ref next;
};

struct cast {
    uint8_t sides;
#if !PADDING_IS_CLEARED
    uint8_t unused[7];
#endif
    uint64_t overflow_every; /* 0 for never */
};

UMP_DECLARE_TRIAL(dice, struct cast);

/* What no parameter shows: a change to the trial's code, a slow machine, and a trial with a bug. */
extern int dice_bonus;
extern unsigned dice_microseconds;
extern uint64_t dice_faulty;

/* Trials before this one record only whole numbers. */
extern uint64_t dice_first_fraction;

/* The next trial raises it, unless it is 0. */
extern int dice_signal;

#define DICE_TRIALS 1000
#define DICE_BATCH 50
#define DICE_CAST ((struct cast){ .sides = 6 })

/* One CPU thread, so that a forked child can run it. */
struct ump_ensemble_config dice_config(void);
struct ump_ensemble *make_dice(struct ump_ensemble_config config, struct cast cast);

uint64_t count_finished(const struct ump_ensemble *ensemble);

/* It has the tallies of one plain run with that config. */
void assert_as_one_run(const struct ump_ensemble *ensemble, struct ump_ensemble_config config,
                       struct cast cast);

void assert_failure(ump_status status, ump_status expected, const char *cause);

/* A progress handler that stops the run once *(uint64_t *)data trials have finished. */
bool stop_after(const struct ump_progress *progress, void *data);
