/* Bins, recording rules and exact totals of tallies. */
#include "ensemble/tallies.h"

#include <math.h>
#include <string.h>
#include <umpool/detail/tally.h>

/* The edges of bins. */

/* The greatest power of ten that a double holds exactly. */
#define MOST_DECIMALS 22

static double snapped(double value)
{
    return fabs(value - round(value)) < fabs(value) * 0x1p-50 ? round(value) : value;
}

double ump_scale_of(double resolution)
{
    return resolution == 0 ? 1 : snapped(1 / resolution);
}

double ump_in_units(double value, double scale)
{
    return (scale == 1 ? value : snapped(value * scale)) + 0.0; /* never -0 */
}

struct ump_edges ump_edges_of(double low, double high, uint32_t bins)
{
    double scale = 1;

    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        const struct ump_edges whole = { rint(low * scale), rint(high * scale), scale, bins };

        if (whole.low / scale == low && whole.high / scale == high)
            return whole;
        scale *= 10;
    }
    return (struct ump_edges){ low, high, 1, bins };
}

double ump_edge(const struct ump_edges *edges, uint32_t index)
{
    if (index == 0 || index == edges->bins)
        return (index ? edges->high : edges->low) / edges->scale;

    /* Rounding the sum only once keeps a whole-numbered edge exact. */
    const double lower = edges->low * (edges->bins - index);
    const double lost = fma(edges->low, edges->bins - index, -lower);

    return (fma(edges->high, index, lower) + lost) / (edges->scale * edges->bins);
}

/* From the user's tallies to the integer rules that trials follow. */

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
        ump_ensemble_alloc(ensemble, ensemble->edge_count * sizeof(double));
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

/* Merging totals, and reading statistics from them. */

__extension__ typedef unsigned __int128 uint128;

/* The words of a sum's fraction, and enough in all for count * squares with a sign. */
#define POINT ((size_t)UMP_REAL_POINT_ / 64)
#define WIDE ((size_t)(UMP_REAL_BINS_ - UMP_REAL_SQUARES_) / 2 + 2)

/* A multi-word integer in two's complement. */
struct wide {
    uint64_t word[WIDE];
};

/* A tally's values, both whole and real. The sums are fixed-point. */
struct moments {
    uint64_t count;
    struct wide positive, negative, squares;
    double min, max;
};

static void add_at(uint64_t *sum, size_t words, size_t at, uint128 value)
{
    for (; at < words && value; at++) {
        sum[at] += (uint64_t)value;
        value = (value >> 64) + (sum[at] < (uint64_t)value);
    }
}

static void add(uint64_t *sum, const uint64_t *other, size_t words)
{
    for (size_t i = 0; i < words; i++)
        add_at(sum, words, i, other[i]);
}

/* The words for reals of a tally that has none. */
static const uint64_t no_reals[UMP_REAL_BINS_];

static const uint64_t *reals_of(const struct ump_batch_ *batch, uint32_t index,
                                const uint64_t *totals)
{
    return batch->first_real[index] ? totals + batch->first_real[index] : no_reals;
}

static uint128 sum_of(const uint64_t *counts, uint32_t bins)
{
    uint128 sum = 0;

    for (uint32_t bin = 0; bin < bins; bin++)
        sum += counts[bin];
    return sum;
}

/* Every value that was offered to the tally, which bounds each of its counters. */
static uint128 offered(const struct ump_batch_ *batch, uint32_t index, const uint64_t *totals)
{
    const uint64_t *words = totals + batch->tally[index].first_word;

    return sum_of(words + UMP_TALLY_BINS_, batch->tally[index].exact_bins) +
           words[UMP_TALLY_COUNT_] + words[UMP_TALLY_REJECTED_] +
           reals_of(batch, index, totals)[UMP_REAL_COUNT_];
}

static bool tally_agrees(const struct ump_batch_ *batch, uint32_t index, const uint64_t *totals)
{
    const uint32_t bins = batch->tally[index].bins, real_bins = batch->first_real[index] ? bins : 0;
    const uint64_t *words = totals + batch->tally[index].first_word;
    const uint128 all = offered(batch, index, totals);
    const uint128 binned = sum_of(words + UMP_TALLY_BINS_, bins) + words[UMP_TALLY_BELOW_] +
                           words[UMP_TALLY_ABOVE_] +
                           sum_of(reals_of(batch, index, totals) + UMP_REAL_BINS_, real_bins);

    return all <= UINT64_MAX && binned == (bins ? all - words[UMP_TALLY_REJECTED_] : 0);
}

bool ump_totals_agree(const struct ump_batch_ *batch, const uint64_t *totals)
{
    for (uint32_t i = 0; i < batch->tally_count; i++)
        if (!tally_agrees(batch, i, totals))
            return false;
    return true;
}

bool ump_totals_have_reals(const struct ump_batch_ *batch, const uint64_t *totals)
{
    for (uint32_t i = 0; i < batch->tally_count; i++)
        if (reals_of(batch, i, totals)[UMP_REAL_COUNT_])
            return true;
    return false;
}

static void merge_reals(uint64_t *words, const uint64_t *other, uint32_t bins)
{
    uint128 carry = 0;

    words[UMP_REAL_COUNT_] += other[UMP_REAL_COUNT_];
    ump_raise_key_(&words[UMP_REAL_MAX_], other[UMP_REAL_MAX_]);
    ump_raise_key_(&words[UMP_REAL_MIN_], other[UMP_REAL_MIN_]);
    /* Each sum is too wide to carry into the next. */
    for (uint32_t i = UMP_REAL_POSITIVE_; i < UMP_REAL_BINS_; i++, carry >>= 32) {
        carry += (uint128)words[i] + other[i];
        words[i] = (uint32_t)carry;
    }
    for (uint32_t i = UMP_REAL_BINS_; i < UMP_REAL_BINS_ + bins; i++)
        words[i] += other[i];
}

static void merge_tally(uint64_t *words, const uint64_t *other, uint32_t bins)
{
    words[UMP_TALLY_COUNT_] += other[UMP_TALLY_COUNT_];
    add(words + UMP_TALLY_POSITIVE_, other + UMP_TALLY_POSITIVE_, 2);
    add(words + UMP_TALLY_NEGATIVE_, other + UMP_TALLY_NEGATIVE_, 2);
    add(words + UMP_TALLY_SQUARES_, other + UMP_TALLY_SQUARES_, 3);
    ump_raise_key_(&words[UMP_TALLY_MAX_], other[UMP_TALLY_MAX_]);
    ump_raise_key_(&words[UMP_TALLY_MIN_], other[UMP_TALLY_MIN_]);
    for (uint32_t i = UMP_TALLY_REJECTED_; i < UMP_TALLY_BINS_ + bins; i++)
        words[i] += other[i];
}

bool ump_totals_merge(const struct ump_batch_ *batch, uint64_t *totals, const uint64_t *other)
{
    if (other[UMP_TOTAL_TRIALS_] > ~totals[UMP_TOTAL_TRIALS_])
        return false;
    for (uint32_t i = 0; i < batch->tally_count; i++)
        if (offered(batch, i, totals) + offered(batch, i, other) > UINT64_MAX)
            return false;

    totals[UMP_TOTAL_TRIALS_] += other[UMP_TOTAL_TRIALS_];
    totals[UMP_TOTAL_OVERFLOWED_] += other[UMP_TOTAL_OVERFLOWED_];
    for (size_t i = 0; i < UMP_OVERFLOWS_LISTED; i++)
        ump_list_overflow_(totals, other[UMP_TOTAL_OVERFLOWS_ + i]);
    for (uint32_t i = 0; i < batch->tally_count; i++) {
        const struct ump_tally_rule_ *rule = &batch->tally[i];

        merge_tally(totals + rule->first_word, other + rule->first_word, rule->bins);
        if (batch->first_real[i])
            merge_reals(totals + batch->first_real[i], other + batch->first_real[i], rule->bins);
    }
    return true;
}

static struct wide from_digits(const uint64_t *digits, size_t count)
{
    struct wide result = { { 0 } };

    for (size_t i = 0; i < count; i++)
        add_at(result.word, WIDE, i / 2, (uint128)digits[i] << i % 2 * 32);
    return result;
}

static struct wide times(struct wide a, struct wide b)
{
    struct wide product = { { 0 } };

    for (size_t i = 0; i < WIDE; i++)
        for (size_t k = 0; a.word[i] && i + k < WIDE; k++)
            add_at(product.word, WIDE, i + k, (uint128)a.word[i] * b.word[k]);
    return product;
}

static struct wide minus(struct wide a, struct wide b)
{
    for (size_t i = 0; i < WIDE; i++)
        b.word[i] = ~b.word[i];
    add(a.word, b.word, WIDE);
    add_at(a.word, WIDE, 0, 1);
    return a;
}

static long double to_real(struct wide value, size_t point)
{
    const bool negative = value.word[WIDE - 1] & UMP_SIGN_;
    long double result = 0;

    if (negative)
        value = minus((struct wide){ { 0 } }, value);
    for (size_t i = WIDE; i-- > 0;)
        result += ldexpl((long double)value.word[i], 64 * ((int)i - (int)point));
    return negative ? -result : result;
}

static double real_of_key(uint64_t key)
{
    const uint64_t bits = key & UMP_SIGN_ ? key ^ UMP_SIGN_ : ~key;
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

static struct moments moments_of_reals(const uint64_t *words)
{
    const size_t digits = UMP_REAL_NEGATIVE_ - UMP_REAL_POSITIVE_;

    return (struct moments){
        .count = words[UMP_REAL_COUNT_],
        .positive = from_digits(words + UMP_REAL_POSITIVE_, digits),
        .negative = from_digits(words + UMP_REAL_NEGATIVE_, digits),
        .squares = from_digits(words + UMP_REAL_SQUARES_, UMP_REAL_BINS_ - UMP_REAL_SQUARES_),
        .min = words[UMP_REAL_COUNT_] ? real_of_key(~words[UMP_REAL_MIN_]) : NAN,
        .max = words[UMP_REAL_COUNT_] ? real_of_key(words[UMP_REAL_MAX_]) : NAN,
    };
}

static void include_extremes(struct moments *moments, int64_t min, int64_t max)
{
    moments->min = fmin(moments->min, (double)min);
    moments->max = fmax(moments->max, (double)max);
}

static void include_bin(struct moments *moments, int64_t value, uint64_t count)
{
    const uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    const uint128 sum = (uint128)size * count;

    moments->count += count;
    add_at(value < 0 ? moments->negative.word : moments->positive.word, WIDE, POINT, sum);
    add_at(moments->squares.word, WIDE, 2 * POINT, (uint128)(uint64_t)sum * size);
    add_at(moments->squares.word, WIDE, 2 * POINT + 1, (sum >> 64) * size);
    include_extremes(moments, value, value);
}

static void include_whole(struct moments *moments, const struct ump_tally_rule_ *rule,
                          const uint64_t *words)
{
    moments->count += words[UMP_TALLY_COUNT_];
    for (size_t i = 0; i < 2; i++) {
        add_at(moments->positive.word, WIDE, POINT + i, words[UMP_TALLY_POSITIVE_ + i]);
        add_at(moments->negative.word, WIDE, POINT + i, words[UMP_TALLY_NEGATIVE_ + i]);
    }
    for (size_t i = 0; i < 3; i++)
        add_at(moments->squares.word, WIDE, 2 * POINT + i, words[UMP_TALLY_SQUARES_ + i]);
    if (words[UMP_TALLY_COUNT_])
        include_extremes(moments, (int64_t)(~words[UMP_TALLY_MIN_] ^ UMP_SIGN_),
                         (int64_t)(words[UMP_TALLY_MAX_] ^ UMP_SIGN_));
    for (uint32_t bin = 0; bin < rule->exact_bins; bin++)
        if (words[UMP_TALLY_BINS_ + bin])
            include_bin(moments, rule->low + bin, words[UMP_TALLY_BINS_ + bin]);
}

static void describe(const struct moments *moments, double scale, struct ump_tally *tally)
{
    const struct wide sum = minus(moments->positive, moments->negative),
                      count = { { moments->count } };
    const long double n = (long double)moments->count;

    /* The difference is exact, so a small spread about a large mean loses no digit. */
    const long double spread =
        to_real(minus(times(count, moments->squares), times(sum, sum)), 2 * POINT);

    tally->count = moments->count;
    tally->mean = n > 0 ? (double)(to_real(sum, POINT) / n / scale) : NAN;
    tally->variance = n > 1 ? (double)(spread / n / (n - 1) / scale / scale) : NAN;
    tally->min = moments->min / scale;
    tally->max = moments->max / scale;
}

void ump_totals_read(const struct ump_batch_ *batch, uint32_t index, const uint64_t *totals,
                     uint64_t *scratch, struct ump_tally *tally)
{
    const struct ump_tally_rule_ *rule = &batch->tally[index];
    const uint64_t *words = totals + rule->first_word, *reals = reals_of(batch, index, totals);
    struct moments moments = moments_of_reals(reals);

    include_whole(&moments, rule, words);
    describe(&moments, rule->scale, tally);
    tally->rejected = words[UMP_TALLY_REJECTED_];
    tally->below = words[UMP_TALLY_BELOW_];
    tally->above = words[UMP_TALLY_ABOVE_];
    tally->bins = rule->bins;
    tally->counts = rule->bins ? words + UMP_TALLY_BINS_ : NULL;
    if (!reals[UMP_REAL_COUNT_] && rule->whole)
        tally->resolution = 1;
    if (!reals[UMP_REAL_COUNT_] || !rule->bins)
        return;
    scratch += batch->first_real[index] - batch->words;
    for (uint32_t bin = 0; bin < rule->bins; bin++)
        scratch[bin] = words[UMP_TALLY_BINS_ + bin] + reals[UMP_REAL_BINS_ + bin];
    tally->counts = scratch;
}
