#include "ensemble/ledger.h"

#include "ensemble/engine.h"
#include <inttypes.h>
#include <signal.h>

static void note(struct ump_ledger *ledger, ump_status status)
{
    ump_outcome_note(&ledger->session.outcome, status);
}

static bool has_unsaved(const struct ump_ledger *ledger)
{
    return ledger->saving && ledger->checkpoint.saved < ledger->session.ensemble->finished.total;
}

/* A failure ends the run: hours more of it would be lost without a word. */
static void save(struct ump_ledger *ledger)
{
    const struct ump_snapshot snapshot = ump_snapshot_of(&ledger->session, ledger->fingerprint);

    ump_meter_hide(&ledger->meter);

    const ump_status status = ump_checkpoint_save(&ledger->checkpoint, &snapshot);

    note(ledger, status);
    ledger->saving = !status;
    ledger->saved_time = ump_seconds();
}

static ump_status resume(struct ump_ledger *ledger, int ranks)
{
    const struct ump_session *session = &ledger->session;
    const struct ump_run_config *config = &session->config;
    ump_status status = ump_checkpoint_check_rounding(session->ensemble);

    if (status || (!config->checkpoint && ranks == 1))
        return status;
    ump_session_identify(&ledger->session);
    if (config->checkpoint)
        status = ump_checkpoint_open(&ledger->checkpoint, session, &ledger->fingerprint);
    if (!status && config->compare_trials && !ledger->fingerprint.trials)
        status = ump_fingerprint_take(session->ensemble, &ledger->fingerprint, NULL);
    return status;
}

void ump_ledger_open(struct ump_ledger *ledger, struct ump_ensemble *ensemble,
                     const struct ump_run_config *config, int ranks)
{
    struct ump_session *session = &ledger->session;

    *ledger = (struct ump_ledger){ 0 };
    ump_session_open(session, ensemble, config);
    if (session->ensemble)
        note(ledger, resume(ledger, ranks));
    /* Saving at once finds out about a bad path before any work is done. */
    if (!session->outcome.status && session->config.checkpoint &&
        (ledger->checkpoint.saved < ensemble->config.trials || ledger->checkpoint.other_code))
        save(ledger);
    if (session->outcome.status)
        return;
    ledger->started = true;
    ump_meter_start(&ledger->meter, &session->config, ensemble->config.trials,
                    ensemble->finished.total, ranks);
    ump_ledger_tend(ledger, true);
}

struct ump_trial_range ump_ledger_next(struct ump_ledger *ledger, uint64_t wanted)
{
    const struct ump_ensemble *ensemble = ledger->session.ensemble;

    ump_session_heed(&ledger->session);
    if (ledger->session.outcome.status)
        return (struct ump_trial_range){ 0, 0 };

    struct ump_trial_range range =
        ump_ranges_gap(&ensemble->finished, ledger->next, ensemble->config.trials);

    range.count = ump_min(range.count, wanted);
    ledger->next = ump_range_end(range);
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

void ump_ledger_enter(struct ump_ledger *ledger, struct ump_trial_range range,
                      const uint64_t *totals)
{
    struct ump_ensemble *ensemble = ledger->session.ensemble;

    if (!range.count)
        return;

    const ump_status status = add(ensemble, range, totals);

    note(ledger, status);
    if (status)
        return;
    ump_meter_count(&ledger->meter, ensemble->finished.total);
    if (!ledger->session.outcome.status || ledger->session.outcome.status == UMP_ERR_STOPPED)
        note(ledger, ump_checkpoint_check_rounding(ensemble));
}

void ump_ledger_tend(struct ump_ledger *ledger, bool idle)
{
    struct ump_session *session = &ledger->session;

    if (!ledger->started)
        return;
    ump_session_heed(session);

    /* mpirun kills a second after its SIGTERM, so that save cannot wait for the other ranks. */
    const bool urgent = session->outcome.signal && !ledger->stop_saved;

    ledger->stop_saved |= urgent;
    if (has_unsaved(ledger) &&
        (urgent || ump_seconds() - ledger->saved_time >= session->config.checkpoint_seconds))
        save(ledger);
    if (session->outcome.status ||
        session->ensemble->finished.total == session->ensemble->config.trials)
        return;
    if (idle && !ump_meter_call(&ledger->meter, ledger->checkpoint.saved, false))
        ump_outcome_stop(&session->outcome, 0);
    ump_meter_draw(&ledger->meter);
}

static void tell_of_stop(struct ump_ledger *ledger)
{
    const struct ump_ensemble *ensemble = ledger->session.ensemble;
    struct ump_outcome *outcome = &ledger->session.outcome;
    const char *path = ledger->session.config.checkpoint;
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

void ump_ledger_finish(struct ump_ledger *ledger)
{
    struct ump_session *session = &ledger->session;

    ump_meter_hide(&ledger->meter);
    if (has_unsaved(ledger))
        save(ledger);
    ump_checkpoint_close(&ledger->checkpoint);
    if (!ledger->started)
        return;
    ump_meter_call(&ledger->meter, ledger->checkpoint.saved, true);
    /* Even a finished run stops for a signal, or the program would go on after Ctrl-C. */
    ump_session_heed(session);
    if (session->outcome.status == UMP_ERR_STOPPED)
        tell_of_stop(ledger);
    else if (!session->outcome.status)
        note(ledger, ump_engine_verdict(session->ensemble));
}
