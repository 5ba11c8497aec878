/* A whole run. */
#include "ensemble/engine.h"

#include "pool/pool.h"

ump_status ump_ensemble_run(struct ump_ensemble *ensemble)
{
    if (!ensemble)
        return ump_null_argument();

    const uint64_t done = ensemble->totals[UMP_TOTAL_TRIALS_];
    const ump_status status =
        ump_engine_run(ensemble, done, ensemble->config.trials - done, ensemble->totals);

    return status ? status : ump_engine_verdict(ensemble);
}
