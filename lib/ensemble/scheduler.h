/*
 * Decides which trials to hand out next, records those that finish, and decides when to save and
 * when to stop. With MPI, it runs on rank 0. A failure is kept in the session, and no more trials
 * are handed out after it.
 */
#pragma once

#include "ensemble/session.h"

/* The meter measures a run's rate, draws the bar and calls the program's handler. */

#define UMP_BAR_MOST_COLUMNS 100

struct ump_bar_line {
    char text[UMP_BAR_MOST_COLUMNS + 1];
};

/* Narrower than `columns`, so that it never wraps. A `rate` of 0 means not known yet. */
struct ump_bar_line ump_bar_line(uint64_t done, uint64_t total, double rate, int columns);

struct ump_meter {
    const struct ump_run_config *config;
    struct ump_progress progress;
    double began, counted, called, drawn; /* when each last happened */
    double recent_trials, recent_seconds; /* exponentially decaying sums */
    bool shown;                           /* the bar is on the screen */
};

void ump_meter_start(struct ump_meter *meter, const struct ump_run_config *config, uint64_t trials,
                     uint64_t finished, int ranks);
void ump_meter_count(struct ump_meter *meter, uint64_t finished);

/* These act only if it is time, or the run has ended. The second returns false to stop the run. */
void ump_meter_draw(struct ump_meter *meter);
bool ump_meter_call(struct ump_meter *meter, uint64_t saved, bool last);

/* Clears the line for a message. The next draw brings the bar back. */
void ump_meter_hide(struct ump_meter *meter);

struct ump_scheduler {
    struct ump_session session;
    struct ump_fingerprint fingerprint;
    struct ump_checkpoint checkpoint;
    struct ump_meter meter;
    uint64_t next;     /* every trial before it is finished or handed out */
    double saved_time; /* of the latest save */
    bool started, saving, stop_saved;
};

void ump_scheduler_open(struct ump_scheduler *scheduler, struct ump_ensemble *ensemble,
                        const struct ump_run_config *config, int ranks);

/* At most `wanted` trials. It is empty when none is left, or the run is ending. */
struct ump_trial_range ump_scheduler_next(struct ump_scheduler *scheduler, uint64_t wanted);
void ump_scheduler_record(struct ump_scheduler *scheduler, struct ump_trial_range range,
                          const uint64_t *totals);

/*
 * Checks for signals, and saves and reports progress if it is time. The program's handler may query
 * the ensemble, so it is called only if the engine is `idle`.
 */
void ump_scheduler_poll(struct ump_scheduler *scheduler, bool idle);

/* Saves, and sets the final outcome. The session is still to be closed. */
void ump_scheduler_finish(struct ump_scheduler *scheduler);
