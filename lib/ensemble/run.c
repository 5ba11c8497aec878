/* A whole run, in one process. */
#include "ensemble/ledger.h"

#include "ensemble/engine.h"

ump_status ump_ensemble_run_with(struct ump_ensemble *ensemble, const struct ump_run_config *config)
{
    struct ump_ledger ledger;
    struct ump_session *session = &ledger.session;

    ump_ledger_open(&ledger, ensemble, config, 1);
    while (!session->outcome.status) {
        struct ump_trial_range range = ump_ledger_next(&ledger, ump_engine_batch(ensemble));

        if (!range.count)
            break;
        ump_outcome_note(&session->outcome, ump_session_run(session, &range));
        ump_ledger_enter(&ledger, range, session->totals);
        ump_ledger_tend(&ledger, true);
    }
    ump_ledger_finish(&ledger);
    ump_session_close(session);
    return ump_outcome_deliver(&session->outcome);
}

ump_status ump_ensemble_run(struct ump_ensemble *ensemble)
{
    return ump_ensemble_run_with(ensemble, NULL);
}
