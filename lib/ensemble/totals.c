#include "ensemble/totals.h"

#include <math.h>
#include <umpool/detail/tally.h>

__extension__ typedef unsigned __int128 uint128;

/* Wide enough for count * squares. It wraps, so it holds negative numbers too. */
struct wide {
    uint64_t word[4];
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

/* Every value that was offered to the tally, which bounds each of its counters. */
static uint128 offered(const struct ump_tally_rule_ *rule, const uint64_t *totals)
{
    const uint64_t *words = totals + rule->first_word;
    uint128 count = (uint128)words[UMP_TALLY_COUNT_] + words[UMP_TALLY_REJECTED_];

    for (uint32_t bin = 0; bin < rule->exact_bins; bin++)
        count += words[UMP_TALLY_BINS_ + bin];
    return count;
}

static bool tally_agrees(const struct ump_tally_rule_ *rule, const uint64_t *totals)
{
    const uint64_t *words = totals + rule->first_word;
    const uint128 all = offered(rule, totals);
    uint128 binned = (uint128)words[UMP_TALLY_BELOW_] + words[UMP_TALLY_ABOVE_];

    for (uint32_t bin = 0; bin < rule->bins; bin++)
        binned += words[UMP_TALLY_BINS_ + bin];
    return all <= UINT64_MAX && binned == (rule->bins ? all - words[UMP_TALLY_REJECTED_] : 0);
}

bool ump_totals_agree(const struct ump_batch_ *batch, const uint64_t *totals)
{
    for (uint32_t i = 0; i < batch->tally_count; i++)
        if (!tally_agrees(&batch->tally[i], totals))
            return false;
    return true;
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
        if (offered(&batch->tally[i], totals) + offered(&batch->tally[i], other) > UINT64_MAX)
            return false;

    totals[UMP_TOTAL_TRIALS_] += other[UMP_TOTAL_TRIALS_];
    totals[UMP_TOTAL_OVERFLOWED_] += other[UMP_TOTAL_OVERFLOWED_];
    for (size_t i = 0; i < UMP_OVERFLOWS_LISTED; i++)
        ump_list_overflow_(totals, other[UMP_TOTAL_OVERFLOWS_ + i]);
    for (const struct ump_tally_rule_ *rule = batch->tally;
         rule < batch->tally + batch->tally_count; rule++)
        merge_tally(totals + rule->first_word, other + rule->first_word, rule->bins);
    return true;
}

static struct wide widen(const uint64_t *words, size_t count)
{
    struct wide result = { { 0 } };

    for (size_t i = 0; i < count; i++)
        result.word[i] = words[i];
    return result;
}

static struct wide from_signed(int64_t value)
{
    const uint64_t sign = value < 0 ? UINT64_MAX : 0;

    return (struct wide){ { (uint64_t)value, sign, sign, sign } };
}

static struct wide plus(struct wide a, struct wide b)
{
    add(a.word, b.word, 4);
    return a;
}

static struct wide times(struct wide a, struct wide b)
{
    struct wide product = { { 0 } };

    for (size_t i = 0; i < 4; i++)
        for (size_t k = 0; i + k < 4; k++)
            add_at(product.word, 4, i + k, (uint128)a.word[i] * b.word[k]);
    return product;
}

static struct wide minus(struct wide a, struct wide b)
{
    return plus(a, times(b, from_signed(-1)));
}

static long double to_real(struct wide value)
{
    const bool negative = value.word[3] & UMP_SIGN_;
    long double result = 0;

    if (negative)
        value = minus(from_signed(0), value);
    for (size_t i = 4; i-- > 0;)
        result = result * 0x1p64L + (long double)value.word[i];
    return negative ? -result : result;
}

void ump_totals_read(const struct ump_tally_rule_ *rule, const uint64_t *totals,
                     struct ump_tally *tally)
{
    const uint64_t *words = totals + rule->first_word;
    struct wide sum =
        minus(widen(words + UMP_TALLY_POSITIVE_, 2), widen(words + UMP_TALLY_NEGATIVE_, 2));
    struct wide squares = widen(words + UMP_TALLY_SQUARES_, 3);
    uint64_t count = words[UMP_TALLY_COUNT_];
    uint64_t max_key = words[UMP_TALLY_MAX_], min_key = words[UMP_TALLY_MIN_];

    for (uint32_t bin = 0; bin < rule->exact_bins; bin++) {
        const uint64_t *times_seen = &words[UMP_TALLY_BINS_ + bin];
        const int64_t value = rule->low + bin;

        if (!*times_seen)
            continue;

        const struct wide part = times(widen(times_seen, 1), from_signed(value));

        count += *times_seen;
        sum = plus(sum, part);
        squares = plus(squares, times(part, from_signed(value)));
        ump_raise_key_(&max_key, (uint64_t)value ^ UMP_SIGN_);
        ump_raise_key_(&min_key, ~((uint64_t)value ^ UMP_SIGN_));
    }

    /* The difference is exact, so a small spread about a large mean loses no digit. */
    const long double spread = to_real(minus(times(squares, widen(&count, 1)), times(sum, sum)));
    const long double n = (long double)count, scale = rule->scale;

    tally->count = count;
    tally->mean = count ? (double)(to_real(sum) / n / scale) : NAN;
    tally->variance = count > 1 ? (double)(spread / n / (n - 1) / scale / scale) : NAN;
    tally->min = count ? (double)(int64_t)(~min_key ^ UMP_SIGN_) / rule->scale : NAN;
    tally->max = count ? (double)(int64_t)(max_key ^ UMP_SIGN_) / rule->scale : NAN;
    tally->rejected = words[UMP_TALLY_REJECTED_];
    tally->below = words[UMP_TALLY_BELOW_];
    tally->above = words[UMP_TALLY_ABOVE_];
    tally->bins = rule->bins;
    tally->counts = rule->bins ? words + UMP_TALLY_BINS_ : NULL;
}
