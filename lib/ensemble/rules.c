#include "ensemble/rules.h"

#include "ensemble/edges.h"
#include <math.h>
#include <string.h>

#define tally_fail(ensemble, tally, format, ...) \
    ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "tally '%s' " format, (tally)->name, __VA_ARGS__)

/* Doubles hold every whole number up to here, so a bin's edge can be named exactly. */
#define MOST_UNITS 0x1p53

static ump_status make_bins(const struct ump_ensemble *ensemble,
                            const struct ump_tally_config *tally, struct ump_tally_rule_ *rule)
{
    const double low = ump_in_units(tally->low, rule->scale),
                 high = ump_in_units(tally->high, rule->scale);
    const bool in_reach =
        low >= -MOST_UNITS && high <= MOST_UNITS && (high - low) * tally->bins < 0x1p63;
    const bool one_each = fabs(high - low - tally->bins) <= fmax(-low, high) * 0x1p-50 &&
                          ceil(high) - ceil(low) == tally->bins;

    if (tally->bins > UMP_MAX_BINS)
        return tally_fail(ensemble, tally, "has %u bins, but may have %u", tally->bins,
                          UMP_MAX_BINS);
    if (!(tally->low < tally->high))
        return tally_fail(ensemble, tally, "has bins from %g to %g, but `low` must be below `high`",
                          tally->low, tally->high);
    if (tally->resolution != 0 && !in_reach)
        return tally_fail(ensemble, tally, "needs a coarser resolution for %u bins from %g to %g",
                          tally->bins, tally->low, tally->high);
    if (tally->resolution != 0 && !one_each && high - low < tally->bins)
        return tally_fail(ensemble, tally,
                          "has bins of width %g, but its resolution is %g: set a finer one",
                          (tally->high - tally->low) / tally->bins, 1 / rule->scale);
    rule->bins = tally->bins;
    if (!in_reach || (!one_each && (low != ceil(low) || high != ceil(high))))
        return UMP_OK;
    rule->low = (int64_t)ceil(low);
    rule->span = (uint64_t)((int64_t)ceil(high) - rule->low);
    rule->exact_bins = rule->span == rule->bins ? rule->bins : 0;
    return UMP_OK;
}

static ump_status make_rule(struct ump_ensemble *ensemble, uint32_t index)
{
    const struct ump_tally_config *tally = &ensemble->config.tallies[index];
    struct ump_tally_rule_ *rule = &ensemble->batch.tally[index];

    if (!tally->name || !*tally->name)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "tally %u has no name", index);
    for (uint32_t i = 0; i < index; i++)
        if (!strcmp(tally->name, ensemble->tallies[i].name))
            return tally_fail(ensemble, tally, "is both number %u and number %u", i, index);
    rule->scale = ump_scale_of(tally->resolution);
    rule->whole = rule->scale == 1;
    if (!isnormal(rule->scale) || rule->scale < 0)
        return tally_fail(ensemble, tally, "has the resolution %g, but needs 0 or a positive one",
                          tally->resolution);
    if (!tally->bins && tally->low != tally->high)
        return tally_fail(ensemble, tally, "has a range from %g to %g, but no bins", tally->low,
                          tally->high);

    const ump_status status = tally->bins ? make_bins(ensemble, tally, rule) : UMP_OK;

    if (status)
        return status;
    rule->first_word = ensemble->batch.words;
    ensemble->batch.words += UMP_TALLY_BINS_ + rule->bins;
    ensemble->tallies[index] = *tally;
    ensemble->tallies[index].name = strdup(tally->name);
    if (!ensemble->tallies[index].name)
        return ump_ensemble_fail(ensemble, UMP_ERR_NOMEM, "no memory for %s", "a name");
    return UMP_OK;
}

static bool is_searched(const struct ump_batch_ *batch, uint32_t index)
{
    return batch->tally[index].bins && (batch->first_real[index] || !batch->tally[index].span);
}

static ump_status list_edges(struct ump_ensemble *ensemble, uint32_t index)
{
    const struct ump_tally_config *tally = &ensemble->tallies[index];
    const struct ump_edges edges = ump_edges_of(tally->low, tally->high, tally->bins);
    double *list = ensemble->edges + ensemble->batch.first_edge[index];

    for (uint32_t i = 0; i <= tally->bins; i++) {
        list[i] = ump_in_units(ump_edge(&edges, i), ensemble->batch.tally[index].scale);
        if (!isfinite(list[i]) || (i && list[i] <= list[i - 1]))
            return tally_fail(ensemble, tally,
                              "has %u bins from %.17g to %.17g, whose edges a double cannot hold",
                              tally->bins, tally->low, tally->high);
    }
    return UMP_OK;
}

static ump_status place_reals_and_edges(struct ump_ensemble *ensemble)
{
    struct ump_batch_ *batch = &ensemble->batch;
    ump_status status = UMP_OK;

    batch->all_words = batch->words;
    for (uint32_t i = 0; i < batch->tally_count; i++) {
        if (ensemble->tallies[i].resolution == 0) {
            batch->first_real[i] = batch->all_words;
            batch->all_words += UMP_REAL_BINS_ + batch->tally[i].bins;
        }
        batch->first_edge[i] = (uint32_t)ensemble->edge_count;
        ensemble->edge_count += is_searched(batch, i) ? batch->tally[i].bins + 1 : 0;
    }
    batch->edges = ensemble->edges =
        ump_ensemble_memory(ensemble, ensemble->edge_count * sizeof(double));
    if (!ensemble->edges)
        return UMP_ERR_NOMEM;
    for (uint32_t i = 0; !status && i < batch->tally_count; i++)
        status = is_searched(batch, i) ? list_edges(ensemble, i) : UMP_OK;
    return status;
}

ump_status ump_rules_make(struct ump_ensemble *ensemble)
{
    const uint32_t count = ensemble->config.tallies ? ensemble->config.tally_count : 0;
    ump_status status = UMP_OK;

    if (!count || count > UMP_MAX_TALLIES)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "it has %u tallies, but needs 1 to %d",
                                 count, UMP_MAX_TALLIES);
    ensemble->batch.tally_count = count;
    ensemble->batch.words = UMP_TOTAL_HEAD_;
    for (uint32_t i = 0; !status && i < count; i++)
        status = make_rule(ensemble, i);
    ensemble->config.tallies = ensemble->tallies;
    return status ? status : place_reals_and_edges(ensemble);
}
