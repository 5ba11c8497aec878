/* The ranks after the first: they run what they are given. */
#include "ensemble/ranks.h"

#include "ensemble/checkpoint.h"
#include "ensemble/engine.h"
#include <math.h>

/* Long beside the millisecond that asking takes, and short enough to stop before mpirun kills. */
#define LEASE_SECONDS 0.2

void ump_lease_run(const struct ump_session *session, struct ump_trial_range *range,
                   struct ump_report *report)
{
    const double began = ump_seconds();

    ump_outcome_note(&report->outcome, ump_session_run(session, range));

    const uint64_t batch = ump_engine_batch(session->ensemble);
    const double fitting = (double)range->count * LEASE_SECONDS / fmax(ump_seconds() - began, 1e-6);

    report->wanted = batch * ump_max((size_t)fmin(fitting / (double)batch, 1e9), 1);
}

static ump_status send_report(const struct ump_peers_ *peers, const struct ump_session *session,
                              const struct ump_report *report, struct ump_trial_range done)
{
    const struct ump_snapshot snapshot = {
        .parameters = session->parameters,
        .finished = { .items = &done, .count = done.count > 0, .total = done.count },
        .totals = session->totals,
        .words = session->ensemble ? session->ensemble->batch.all_words : 0,
        .code = session->code,
    };
    const ump_status status = ump_post_send(peers, 0, report, sizeof *report);

    return status ? status : ump_post_send_snapshot(peers, 0, session->ensemble ? &snapshot : NULL);
}

/* One machine of a cluster may have an older copy of the program. */
static ump_status compare_trials(const struct ump_session *session, struct ump_fingerprint theirs)
{
    struct ump_fingerprint ours = theirs;
    const ump_status status =
        theirs.trials ? ump_fingerprint_take(session->ensemble, &ours, NULL) : UMP_OK;

    if (status || ours.hash == theirs.hash)
        return status;
    return ump_fail_again(UMP_ERR_MISMATCH,
                          "it has another version of the trial: trials 0 to %u record other values "
                          "than on rank 0 (if only rounding differs, turn compare_trials off)",
                          theirs.trials - 1);
}

static ump_status work(const struct ump_peers_ *peers, struct ump_session *session)
{
    struct ump_report report = { .wanted =
                                     session->ensemble ? ump_engine_batch(session->ensemble) : 0 };
    struct ump_lease lease = { 0 };

    for (bool first = true;; first = false) {
        ump_session_heed(session);
        report.outcome = session->outcome;

        ump_status status = send_report(peers, session, &report, lease.range);

        if (status || (status = ump_post_receive(peers, 0, &lease, sizeof lease)) ||
            !lease.range.count)
            return status;
        if (first)
            ump_outcome_note(&report.outcome, compare_trials(session, lease.fingerprint));
        if (report.outcome.status)
            lease.range.count = 0;
        else
            ump_lease_run(session, &lease.range, &report);
        session->outcome = report.outcome;
    }
}

ump_status ump_ranks_follow(struct ump_ensemble *ensemble, const struct ump_run_config *config,
                            const struct ump_peers_ *peers)
{
    struct ump_session session;
    struct ump_snapshot whole = { 0 };

    ump_session_open(&session, ensemble, config);
    ump_session_identify(&session);

    ump_status status = work(peers, &session);

    if (!status)
        status = ump_post_receive(peers, 0, &session.outcome, sizeof session.outcome);
    if (!status)
        status = ump_post_receive_snapshot(peers, 0, &whole);
    ump_outcome_note(&session.outcome, status);
    if (session.ensemble && whole.totals &&
        !*ump_parameters_compare(whole.parameters, session.parameters).text &&
        ump_snapshot_fits(&whole, ensemble))
        ump_snapshot_adopt(ensemble, &whole);
    ump_snapshot_release(&whole);
    ump_session_close(&session);
    return ump_outcome_deliver(&session.outcome);
}
