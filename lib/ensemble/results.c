/* What an ensemble has found so far, for programs. */
#include "ensemble/rules.h"
#include "ensemble/totals.h"

#include <math.h>

ump_status ump_ensemble_info_(const struct ump_ensemble *ensemble, struct ump_ensemble_info *info,
                              size_t size)
{
    if (!ensemble || !info)
        return ump_null_argument_in("ump_ensemble_info");

    struct ump_ensemble_info all = {
        .name = ensemble->kind.name,
        .seed = ensemble->config.seed,
        .trials = ensemble->config.trials,
        .finished = ensemble->totals[UMP_TOTAL_TRIALS_],
        .overflowed = ensemble->totals[UMP_TOTAL_OVERFLOWED_],
        .tally_count = ensemble->batch.tally_count,
        .memory = ensemble->memory,
        .device = ensemble->device ? ensemble->device->index : -1,
        .threads = ensemble->batch.lanes,
        .batches = ensemble->batches,
        .seconds = ensemble->seconds,
        .longest_batch = ensemble->longest_batch,
        .host_bytes = ensemble->host_bytes,
        .device_bytes = ensemble->device_bytes,
    };

    for (size_t i = 0; i < ump_min(all.overflowed, UMP_OVERFLOWS_LISTED); i++)
        all.overflows[i] = ~ensemble->totals[UMP_TOTAL_OVERFLOWS_ + i];
    ump_copy_out(info, size, &all, sizeof all);
    return UMP_OK;
}

ump_status ump_ensemble_tally_(const struct ump_ensemble *ensemble, uint32_t index,
                               struct ump_tally *tally, size_t size)
{
    if (!ensemble || !tally)
        return ump_null_argument_in("ump_ensemble_tally");
    if (index >= ensemble->batch.tally_count)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "there is no tally %u, as the last is %u", index,
                                 ensemble->batch.tally_count - 1);

    const struct ump_tally_config *config = &ensemble->tallies[index];
    const struct ump_tally_rule_ *rule = &ensemble->batch.tally[index];
    struct ump_tally all = {
        .name = config->name,
        .resolution = rule->whole ? 1 : config->resolution,
        .low = (double)rule->low / rule->scale,
        .high = (double)(rule->low + (int64_t)rule->span) / rule->scale,
    };

    ump_totals_read(rule, ensemble->totals, &all);
    ump_copy_out(tally, size, &all, sizeof all);
    return UMP_OK;
}

double ump_tally_edge(const struct ump_tally *tally, uint32_t bin)
{
    if (!tally || !tally->bins || bin > tally->bins)
        return NAN;

    const double scale = ump_rules_scale(tally->resolution);
    const int64_t low = llrint(tally->low * scale), high = llrint(tally->high * scale);

    return (double)(low + (int64_t)ump_ceil_div((size_t)(high - low) * bin, tally->bins)) / scale;
}
