/*
 * Decides which trials to hand out next, records those that finish, and decides when to save and
 * when to stop. With MPI, it runs on rank 0. A failure is kept in the session, and no more trials
 * are handed out after it.
 */
#pragma once

#include "ensemble/checkpoint.h"
#include "ensemble/progress.h"
#include "ensemble/session.h"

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
