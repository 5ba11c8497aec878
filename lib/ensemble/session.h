/* What every rank has during one call of a run. */
#pragma once

#include "ensemble/identity.h"
#include "ensemble/outcome.h"
#include <umpool/run.h>

struct ump_session {
    struct ump_ensemble *ensemble; /* NULL if the session did not open */
    struct ump_run_config config;
    struct ump_bytes parameters;
    uint64_t code;    /* 0 until ump_session_identify */
    uint64_t *totals; /* of the latest range that ran here */
    bool catching;
    struct ump_outcome outcome;
};

/* Close it even after a failure, which is in `outcome`. */
void ump_session_open(struct ump_session *session, struct ump_ensemble *ensemble,
                      const struct ump_run_config *config);
void ump_session_close(struct ump_session *session);

/* Sets `code`, which a run needs only if it has a checkpoint or other ranks. */
void ump_session_identify(struct ump_session *session);

/* Turns a caught signal into a stop. */
void ump_session_heed(struct ump_session *session);

/* Runs the range into `totals`, and cuts it to the part that finished. Any thread may call it. */
ump_status ump_session_run(const struct ump_session *session, struct ump_trial_range *range);
