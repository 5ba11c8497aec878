/* The scheduler, and the loop that drives it in a single process. */
#include "ensemble/scheduler.h"

#include "ensemble/tallies.h"
#include <inttypes.h>
#include <signal.h>

static void note(struct ump_scheduler *scheduler, ump_status status)
{
    ump_outcome_note(&scheduler->session.outcome, status);
}

static bool has_unsaved(const struct ump_scheduler *scheduler)
{
    return scheduler->saving &&
           scheduler->checkpoint.saved < scheduler->session.ensemble->finished.total;
}

/* A failed save ends the run, since the work after it could not be saved either. */
static void save(struct ump_scheduler *scheduler)
{
    const struct ump_snapshot snapshot =
        ump_snapshot_of(&scheduler->session, scheduler->fingerprint);

    ump_meter_hide(&scheduler->meter);

    const ump_status status = ump_checkpoint_save(&scheduler->checkpoint, &snapshot);

    note(scheduler, status);
    scheduler->saving = !status;
    scheduler->saved_time = ump_seconds();
}

static ump_status resume(struct ump_scheduler *scheduler, int ranks)
{
    const struct ump_session *session = &scheduler->session;
    const struct ump_run_config *config = &session->config;
    ump_status status = ump_checkpoint_check_rounding(session->ensemble);

    if (status || (!config->checkpoint && ranks == 1))
        return status;
    ump_session_identify(&scheduler->session);
    if (config->checkpoint)
        status = ump_checkpoint_open(&scheduler->checkpoint, session, &scheduler->fingerprint);
    if (!status && config->compare_trials && !scheduler->fingerprint.trials)
        status = ump_fingerprint_take(session->ensemble, &scheduler->fingerprint, NULL);
    return status;
}

void ump_scheduler_open(struct ump_scheduler *scheduler, struct ump_ensemble *ensemble,
                        const struct ump_run_config *config, int ranks)
{
    struct ump_session *session = &scheduler->session;

    *scheduler = (struct ump_scheduler){ 0 };
    ump_session_open(session, ensemble, config);
    if (session->ensemble)
        note(scheduler, resume(scheduler, ranks));
    /* Saving at once finds out about a bad path before any work is done. */
    if (!session->outcome.status && session->config.checkpoint &&
        (scheduler->checkpoint.saved < ensemble->config.trials || scheduler->checkpoint.other_code))
        save(scheduler);
    if (session->outcome.status)
        return;
    scheduler->started = true;
    ump_meter_start(&scheduler->meter, &session->config, ensemble->config.trials,
                    ensemble->finished.total, ranks);
    ump_scheduler_poll(scheduler, true);
}

struct ump_trial_range ump_scheduler_next(struct ump_scheduler *scheduler, uint64_t wanted)
{
    const struct ump_ensemble *ensemble = scheduler->session.ensemble;

    ump_session_check_signal(&scheduler->session);
    if (scheduler->session.outcome.status)
        return (struct ump_trial_range){ 0, 0 };

    struct ump_trial_range range =
        ump_ranges_gap(&ensemble->finished, scheduler->next, ensemble->config.trials);

    range.count = ump_min(range.count, wanted);
    scheduler->next = ump_range_end(range);
    return range;
}

/* The range and its totals go in together or not at all. */
static ump_status add(struct ump_ensemble *ensemble, struct ump_trial_range range,
                      const uint64_t *totals)
{
    if (!ump_ranges_reserve(&ensemble->finished))
        return ump_ensemble_out_of_memory(ensemble);
    if (!ump_totals_merge(&ensemble->batch, ensemble->totals, totals))
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%s",
                                 "a tally would have more than 2^64 values");
    /* No trial is handed out twice, so it cannot overlap. */
    (void)ump_ranges_add(&ensemble->finished, range);
    return UMP_OK;
}

void ump_scheduler_record(struct ump_scheduler *scheduler, struct ump_trial_range range,
                          const uint64_t *totals)
{
    struct ump_ensemble *ensemble = scheduler->session.ensemble;

    if (!range.count)
        return;

    const ump_status status = add(ensemble, range, totals);

    note(scheduler, status);
    if (status)
        return;
    ump_meter_count(&scheduler->meter, ensemble->finished.total);
    if (!scheduler->session.outcome.status || scheduler->session.outcome.status == UMP_ERR_STOPPED)
        note(scheduler, ump_checkpoint_check_rounding(ensemble));
}

void ump_scheduler_poll(struct ump_scheduler *scheduler, bool idle)
{
    struct ump_session *session = &scheduler->session;

    if (!scheduler->started)
        return;
    ump_session_check_signal(session);

    /* mpirun kills a second after its SIGTERM, so that save cannot wait for the other ranks. */
    const bool urgent = session->outcome.signal && !scheduler->stop_saved;

    scheduler->stop_saved |= urgent;
    if (has_unsaved(scheduler) &&
        (urgent || ump_seconds() - scheduler->saved_time >= session->config.checkpoint_seconds))
        save(scheduler);
    if (session->outcome.status ||
        session->ensemble->finished.total == session->ensemble->config.trials)
        return;
    if (idle && !ump_meter_call(&scheduler->meter, scheduler->checkpoint.saved, false))
        ump_outcome_stop(&session->outcome, 0);
    ump_meter_draw(&scheduler->meter);
}

static void report_stop(struct ump_scheduler *scheduler)
{
    const struct ump_ensemble *ensemble = scheduler->session.ensemble;
    struct ump_outcome *outcome = &scheduler->session.outcome;
    const char *path = scheduler->session.config.checkpoint;
    const char *cause = outcome->signal == SIGINT    ? "SIGINT"
                        : outcome->signal == SIGTERM ? "SIGTERM"
                        : outcome->signal == SIGHUP  ? "SIGHUP"
                                                     : "its progress handler";

    snprintf(outcome->message, sizeof outcome->message,
             "ensemble '%s' was stopped by %s after %" PRIu64 " of %" PRIu64 " trials%s%s%s",
             ensemble->kind.name, cause, ensemble->finished.total, ensemble->config.trials,
             path ? "; run it again to resume from '" : "", path ? path : "", path ? "'" : "");
    ump_log(outcome->signal ? UMP_LOG_WARN : UMP_LOG_INFO, "%s", outcome->message);
}

void ump_scheduler_finish(struct ump_scheduler *scheduler)
{
    struct ump_session *session = &scheduler->session;

    ump_meter_hide(&scheduler->meter);
    if (has_unsaved(scheduler))
        save(scheduler);
    ump_checkpoint_close(&scheduler->checkpoint);
    if (!scheduler->started)
        return;
    ump_meter_call(&scheduler->meter, scheduler->checkpoint.saved, true);
    /* Even a finished run stops for a signal, or the program would go on after Ctrl-C. */
    ump_session_check_signal(session);
    if (session->outcome.status == UMP_ERR_STOPPED)
        report_stop(scheduler);
    else if (!session->outcome.status)
        note(scheduler, ump_engine_final_status(session->ensemble));
}

ump_status ump_ensemble_run_with(struct ump_ensemble *ensemble, const struct ump_run_config *config)
{
    struct ump_scheduler scheduler;
    struct ump_session *session = &scheduler.session;

    ump_scheduler_open(&scheduler, ensemble, config, 1);
    while (!session->outcome.status) {
        struct ump_trial_range range = ump_scheduler_next(&scheduler, ensemble->next_batch);

        if (!range.count)
            break;
        ump_outcome_note(&session->outcome, ump_session_run(session, &range));
        ump_scheduler_record(&scheduler, range, session->totals);
        ump_scheduler_poll(&scheduler, true);
    }
    ump_scheduler_finish(&scheduler);
    ump_session_close(session);
    return ump_outcome_deliver(&session->outcome);
}

ump_status ump_ensemble_run(struct ump_ensemble *ensemble)
{
    return ump_ensemble_run_with(ensemble, NULL);
}
