#include "ensemble/totals.h"

#include <math.h>
#include <string.h>
#include <umpool/detail/tally.h>

__extension__ typedef unsigned __int128 uint128;

/* The words of a sum's fraction, and enough in all for count * squares with a sign. */
#define POINT ((size_t)UMP_REAL_POINT_ / 64)
#define WIDE ((size_t)(UMP_REAL_BINS_ - UMP_REAL_SQUARES_) / 2 + 2)

/* It wraps, so it holds negative numbers too. */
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
                     uint64_t *room, struct ump_tally *tally)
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
    room += batch->first_real[index] - batch->words;
    for (uint32_t bin = 0; bin < rule->bins; bin++)
        room[bin] = words[UMP_TALLY_BINS_ + bin] + reals[UMP_REAL_BINS_ + bin];
    tally->counts = room;
}
