#include "ensemble/session.h"

#include "ensemble/engine.h"
#include "os/process.h"
#include <string.h>

static ump_status check_config(const struct ump_ensemble *ensemble,
                               const struct ump_run_config *config)
{
    const char *fault = NULL;

    if (config->size != sizeof *config)
        fault = "its run's config does not start from this release's UMP_RUN_CONFIG";
    else if (config->checkpoint && !*config->checkpoint)
        fault = "the path of its checkpoint is empty";
    else if (!(config->checkpoint_seconds >= 0 && config->progress_seconds >= 0))
        fault = "checkpoint_seconds and progress_seconds must be 0 or more";
    return fault ? ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%s", fault) : UMP_OK;
}

static ump_status start(struct ump_session *session, struct ump_ensemble *ensemble,
                        const struct ump_run_config *config)
{
    if (!ensemble)
        return ump_fail(UMP_ERR_INVALID, "there is no ensemble to run%s%s",
                        ump_last_error() ? ", after this failure: " : "", ump_last_message());
    if (ensemble->running)
        return ump_ensemble_fail(ensemble, UMP_ERR_BUSY, "%s", "it is running already");

    ump_status status = check_config(ensemble, config);

    if (status ||
        (status = ump_parameters_of(ensemble, config->version, false, &session->parameters)))
        return status;
    session->totals = calloc(1, ump_totals_bytes(&ensemble->batch));
    if (!session->totals)
        return ump_ensemble_out_of_memory(ensemble);
    session->ensemble = ensemble;
    session->config = *config;
    session->catching = config->checkpoint && config->catch_signals;
    ensemble->running = true;
    if (session->catching)
        ump_signals_catch();
    return UMP_OK;
}

void ump_session_open(struct ump_session *session, struct ump_ensemble *ensemble,
                      const struct ump_run_config *config)
{
    static const struct ump_run_config defaults = UMP_RUN_CONFIG;

    *session = (struct ump_session){ 0 };
    ump_outcome_note(&session->outcome, start(session, ensemble, config ? config : &defaults));
}

void ump_session_close(struct ump_session *session)
{
    if (session->catching)
        ump_signals_release();
    if (session->ensemble)
        session->ensemble->running = false;
    free(session->totals);
    free(session->parameters.data);
}

void ump_session_identify(struct ump_session *session)
{
    if (session->ensemble)
        session->code = ump_code_of(session->ensemble, session->config.code);
}

void ump_session_heed(struct ump_session *session)
{
    if (session->catching && ump_signal_caught())
        ump_outcome_stop(&session->outcome, ump_signal_caught());
}

ump_status ump_session_run(const struct ump_session *session, struct ump_trial_range *range)
{
    memset(session->totals, 0, ump_totals_bytes(&session->ensemble->batch));

    const ump_status status =
        ump_engine_run(session->ensemble, range->first, range->count, session->totals);

    range->count = session->totals[UMP_TOTAL_TRIALS_];
    return status;
}
