/*
 * A run on several ranks. Each other rank sends rank 0 a report and a snapshot of its latest lease,
 * and gets the next lease. After an empty one it waits for the outcome and a snapshot of the whole.
 */
#pragma once

#include "ensemble/post.h"
#include "ensemble/session.h"

struct ump_report {
    struct ump_outcome outcome;
    uint64_t wanted; /* trials for the next lease */
};

struct ump_lease {
    struct ump_trial_range range;
    struct ump_fingerprint fingerprint; /* rank 0's */
};

/* Runs a lease as ump_session_run does, and fills in its report. */
void ump_lease_run(const struct ump_session *session, struct ump_trial_range *range,
                   struct ump_report *report);

ump_status ump_ranks_lead(struct ump_ensemble *ensemble, const struct ump_run_config *config,
                          const struct ump_peers_ *peers);
ump_status ump_ranks_follow(struct ump_ensemble *ensemble, const struct ump_run_config *config,
                            const struct ump_peers_ *peers);
