#include "ensemble/rules.h"

#include <math.h>
#include <string.h>

#define tally_fail(ensemble, tally, format, ...) \
    ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "tally '%s' " format, (tally)->name, __VA_ARGS__)

/* Doubles hold every whole number up to here, so a bin's edge can be named exactly. */
#define MOST_UNITS 0x1p53

double ump_rules_scale(double resolution)
{
    const double scale = resolution == 0 ? 1 : 1 / resolution;

    return fabs(scale - round(scale)) < scale * 0x1p-50 ? round(scale) : scale;
}

static ump_status make_bins(const struct ump_ensemble *ensemble,
                            const struct ump_tally_config *tally, struct ump_tally_rule_ *rule)
{
    const double low = rint(tally->low * rule->scale), high = rint(tally->high * rule->scale);

    if (tally->bins > UMP_MAX_BINS)
        return tally_fail(ensemble, tally, "has %u bins, but may have %u", tally->bins,
                          UMP_MAX_BINS);
    if (!(tally->low < tally->high))
        return tally_fail(ensemble, tally, "has bins from %g to %g, but `low` must be below `high`",
                          tally->low, tally->high);
    if (!(low >= -MOST_UNITS && high <= MOST_UNITS) || (high - low) * tally->bins >= 0x1p63)
        return tally_fail(ensemble, tally, "needs a coarser resolution for %u bins from %g to %g",
                          tally->bins, tally->low, tally->high);
    if (high - low < tally->bins)
        return tally_fail(ensemble, tally,
                          "has bins of width %g, but its resolution is %g: set a finer one",
                          (tally->high - tally->low) / tally->bins, 1 / rule->scale);
    rule->low = (int64_t)low;
    rule->span = (uint64_t)((int64_t)high - rule->low);
    rule->bins = tally->bins;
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
    rule->scale = ump_rules_scale(tally->resolution);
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
    return status;
}
