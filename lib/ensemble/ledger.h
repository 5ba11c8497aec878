/*
 * The books of a run: which trials to hand out next, what has come back, when to save and when to
 * stop. With MPI, rank 0 keeps them. Failures collect in the session, and end the handing out.
 */
#pragma once

#include "ensemble/checkpoint.h"
#include "ensemble/meter.h"
#include "ensemble/session.h"

struct ump_ledger {
    struct ump_session session;
    struct ump_fingerprint fingerprint;
    struct ump_checkpoint checkpoint;
    struct ump_meter meter;
    uint64_t next;     /* every trial before it is finished or handed out */
    double saved_time; /* of the latest save */
    bool started, saving, stop_saved;
};

void ump_ledger_open(struct ump_ledger *ledger, struct ump_ensemble *ensemble,
                     const struct ump_run_config *config, int ranks);

/* At most `wanted` trials. It is empty when none is left, or the run is ending. */
struct ump_trial_range ump_ledger_next(struct ump_ledger *ledger, uint64_t wanted);
void ump_ledger_enter(struct ump_ledger *ledger, struct ump_trial_range range,
                      const uint64_t *totals);

/* Does what is due. The program's handler may look at the ensemble, so needs its engine `idle`. */
void ump_ledger_tend(struct ump_ledger *ledger, bool idle);

/* Saves, and settles the outcome. The session is still to be closed. */
void ump_ledger_finish(struct ump_ledger *ledger);
