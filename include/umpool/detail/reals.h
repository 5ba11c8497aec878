/*
 * Adding reals to a tally without rounding them. Their sums are fixed-point numbers wide enough for
 * any double (Kulisch accumulators), so they are exact, and no order of adding changes them.
 */
#ifndef UMPOOL_DETAIL_REALS_H
#define UMPOOL_DETAIL_REALS_H

#include <umpool/detail/tally.h>

#define UMP_FRACTION_BITS_ 52

/* Tests on the bits survive -ffast-math, which assumes that there is no NaN. */
UMP_INLINE_ uint64_t ump_bits_of_(double value)
{
    uint64_t bits;

#ifdef __CUDA_ARCH__
    bits = (uint64_t)__double_as_longlong(value);
#else
    __builtin_memcpy(&bits, &value, sizeof bits);
#endif
    return bits;
}

/* With its bias: 1023 for 1.0, and 2047 for an infinity or NaN. */
UMP_INLINE_ uint32_t ump_exponent_of_(double value)
{
    return (uint32_t)(ump_bits_of_(value) >> UMP_FRACTION_BITS_) & 2047;
}

UMP_INLINE_ bool ump_fits_int64_(double value)
{
    return ump_exponent_of_(value) < 1023 + 63;
}

/* Adds value * 2^bit to the sum whose first digit is `word`. */
UMP_ALWAYS_INLINE_ void ump_add_digits_(const struct ump_batch_ *batch, char *shared, uint32_t word,
                                        uint32_t bit, uint64_t value)
{
    for (word += bit / 32; value; value >>= 32, word++) {
        uint64_t part = (value & UINT32_MAX) << bit % 32;

        if (batch->shared_reals)
            ump_add_limbs_((uint32_t *)(void *)(shared + batch->counters_at) + word, 1, part);
        else
            for (uint64_t *digit = &batch->totals[word]; part; digit += 2)
                part = ump_atomic_add_u64(digit, part) > ~part;
    }
}

/* `value` is finite and not zero. */
UMP_ALWAYS_INLINE_ void ump_add_real_(const struct ump_batch_ *batch, char *shared, uint32_t tally,
                                      double value)
{
    const struct ump_tally_rule_ *rule = &batch->tally[tally];
    const uint32_t first = batch->first_real[tally], exponent = ump_exponent_of_(value);
    const uint64_t bits = ump_bits_of_(value), one = (uint64_t)1 << UMP_FRACTION_BITS_;
    const uint64_t significand = bits % one | (exponent ? one : 0);
    const uint32_t bit = UMP_REAL_POINT_ + (exponent ? exponent : 1) - 1023 - UMP_FRACTION_BITS_;
    const uint32_t sum = bits & UMP_SIGN_ ? UMP_REAL_NEGATIVE_ : UMP_REAL_POSITIVE_;
    const uint64_t key = bits & UMP_SIGN_ ? ~bits : bits | UMP_SIGN_;

    ump_count_in_(batch, shared, batch->shared_reals, first + UMP_REAL_COUNT_);
    ump_raise_key_(&batch->totals[first + UMP_REAL_MAX_], key);
    ump_raise_key_(&batch->totals[first + UMP_REAL_MIN_], ~key);
    ump_add_digits_(batch, shared, first + sum, bit, significand);
    ump_add_digits_(batch, shared, first + UMP_REAL_SQUARES_, 2 * bit, significand * significand);
    ump_add_digits_(batch, shared, first + UMP_REAL_SQUARES_, 2 * bit + 64,
                    ump_square_high_(significand));
    if (!rule->bins)
        return;

    const uint32_t word = ump_search_bins_(batch, tally, value);

    if (word < UMP_TALLY_BINS_)
        ump_count_(batch, shared, rule->first_word + word);
    else
        ump_count_in_(batch, shared, batch->shared_reals,
                      first + UMP_REAL_BINS_ + word - UMP_TALLY_BINS_);
}

#endif
