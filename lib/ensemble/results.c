/* What an ensemble has found so far, for programs. */
#include "ensemble/edges.h"
#include "ensemble/ensemble.h"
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
    struct ump_tally all = { .name = config->name,
                             .resolution = config->resolution,
                             .low = config->low,
                             .high = config->high };

    ump_totals_read(&ensemble->batch, index, ensemble->totals, ensemble->counts, &all);
    ump_copy_out(tally, size, &all, sizeof all);
    return UMP_OK;
}

double ump_tally_edge(const struct ump_tally *tally, uint32_t bin)
{
    if (!tally || !tally->bins || bin > tally->bins)
        return NAN;

    const double scale = ump_scale_of(tally->resolution);
    const double low = ump_in_units(tally->low, scale), high = ump_in_units(tally->high, scale);

    if (tally->resolution != 0 && low == rint(low) && high == rint(high) &&
        high - low >= tally->bins && (high - low) * tally->bins < 0x1p63)
        return (low + (double)ump_ceil_div((size_t)(high - low) * bin, tally->bins)) / scale;

    const struct ump_edges edges = ump_edges_of(tally->low, tally->high, tally->bins);

    return ump_edge(&edges, bin);
}
