/*
 * Adding to tallies. A block accumulates values in shared memory, and adds them to the totals when
 * it ends. Sums there are split into 32-bit limbs, the widest that shared memory adds atomically in
 * one instruction.
 */
#ifndef UMPOOL_DETAIL_TALLY_H
#define UMPOOL_DETAIL_TALLY_H

#include <umpool/atomic.h>
#include <umpool/detail/batch.h>

#define UMP_SIGN_ ((uint64_t)1 << 63)
#define UMP_LIMBS_ (2 * UMP_TALLY_MAX_)

UMP_INLINE_ uint32_t ump_shared_add_(uint32_t *target, uint32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicAdd(target, value);
#else
    return (*target += value) - value;
#endif
}

/* Keeps the greater in *key, and returns the lesser. */
UMP_INLINE_ uint64_t ump_raise_key_(uint64_t *key, uint64_t value)
{
#ifdef __CUDA_ARCH__
    uint64_t old = *(volatile uint64_t *)key;

    if (value > old)
        old = atomicMax((unsigned long long *)key, (unsigned long long)value);
#else
    uint64_t old = __atomic_load_n(key, __ATOMIC_RELAXED);

    while (value > old &&
           !__atomic_compare_exchange_n(key, &old, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
    return value < old ? value : old;
}

/*
 * Inserts into the sorted list of overflows. A displaced key moves down, so the result does not
 * depend on the order of insertion.
 */
UMP_INLINE_ void ump_list_overflow_(uint64_t *totals, uint64_t key)
{
    UMP_KEEP_LOOP_
    for (int i = 0; key && i < UMP_OVERFLOWS_LISTED; i++)
        key = ump_raise_key_(&totals[UMP_TOTAL_OVERFLOWS_ + i], key);
}

/* The thread whose add wraps a limb adds the carry, so adds commute. The top limb never wraps. */
UMP_ALWAYS_INLINE_ void ump_add_limbs_(uint32_t *limb, uint32_t step, uint64_t value)
{
    for (; value; limb += step) {
        const uint32_t part = (uint32_t)value;

        value = (value >> 32) + (ump_shared_add_(limb, part) > ~part);
    }
}

UMP_INLINE_ void ump_add_words_(uint64_t *word, uint64_t value)
{
    for (; value; word++)
        value = ump_atomic_add_u64(word, value) > ~value;
}

UMP_INLINE_ uint64_t ump_square_high_(uint64_t value)
{
#ifdef __CUDA_ARCH__
    return __umul64hi(value, value);
#else
    return (uint64_t)(__extension__(unsigned __int128) value * value >> 64);
#endif
}

UMP_ALWAYS_INLINE_ void ump_count_in_(const struct ump_batch_ *batch, char *shared, bool in_shared,
                                      uint32_t word)
{
    if (!in_shared)
        ump_atomic_add_u64(&batch->totals[word], 1);
    else if (ump_shared_add_((uint32_t *)(void *)(shared + batch->counters_at) + word, 1) ==
             UINT32_MAX)
        ump_atomic_add_u64(&batch->totals[word], (uint64_t)1 << 32);
}

UMP_ALWAYS_INLINE_ void ump_count_(const struct ump_batch_ *batch, char *shared, uint32_t word)
{
    ump_count_in_(batch, shared, batch->shared_counters, word);
}

/* The word of a tally that counts the value. Comparing, unlike dividing, is exact everywhere. */
UMP_ALWAYS_INLINE_ uint32_t ump_search_bins_(const struct ump_batch_ *batch, uint32_t tally,
                                             double value)
{
    const double *edges = batch->edges + batch->first_edge[tally];
    const uint32_t count = batch->tally[tally].bins + 1;
    uint32_t passed = 0;

    UMP_KEEP_LOOP_
    for (uint32_t end = count; passed < end;) {
        const uint32_t middle = (passed + end) / 2;

        if (edges[middle] <= value)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == 0 || passed == count)
        return passed ? UMP_TALLY_ABOVE_ : UMP_TALLY_BELOW_;
    return UMP_TALLY_BINS_ + passed - 1;
}

UMP_ALWAYS_INLINE_ void ump_add_moments_(const struct ump_batch_ *batch, char *shared,
                                         uint32_t thread, uint32_t tally, int64_t value)
{
    const size_t step = batch->copies, copy = thread & (step - 1);
    const uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    const size_t sum = value < 0 ? UMP_TALLY_NEGATIVE_ : UMP_TALLY_POSITIVE_;
    uint64_t *keys = (uint64_t *)(void *)shared + step * 2 * tally + copy;
    uint32_t *limbs =
        (uint32_t *)(void *)(shared + batch->sums_at) + step * tally * (size_t)UMP_LIMBS_ + copy;

    ump_add_limbs_(limbs + step * 2 * UMP_TALLY_COUNT_, batch->copies, 1);
    ump_add_limbs_(limbs + step * 2 * sum, batch->copies, size);
    ump_add_limbs_(limbs + step * 2 * UMP_TALLY_SQUARES_, batch->copies, size * size);
    ump_add_limbs_(limbs + step * 2 * (UMP_TALLY_SQUARES_ + 1), batch->copies,
                   ump_square_high_(size));
    ump_raise_key_(keys, (uint64_t)value ^ UMP_SIGN_);
    ump_raise_key_(keys + step, ~((uint64_t)value ^ UMP_SIGN_));
}

/* `value` is in units of the tally's resolution. */
UMP_ALWAYS_INLINE_ void ump_add_value_(const struct ump_batch_ *batch, char *shared,
                                       uint32_t thread, uint32_t tally, int64_t value)
{
    const struct ump_tally_rule_ *rule = &batch->tally[tally];
    const uint64_t offset = (uint64_t)value - (uint64_t)rule->low;
    uint32_t word = UMP_TALLY_BINS_ + (uint32_t)offset;

    if (offset >= rule->exact_bins) {
        ump_add_moments_(batch, shared, thread, tally, value);
        if (!rule->bins)
            return;
        if (offset < rule->span)
            word = UMP_TALLY_BINS_ + (uint32_t)(offset * rule->bins / rule->span);
        else if (rule->span)
            word = value < rule->low ? UMP_TALLY_BELOW_ : UMP_TALLY_ABOVE_;
        else
            word = ump_search_bins_(batch, tally, (double)value);
    }
    ump_count_(batch, shared, rule->first_word + word);
}

/* One word of one tally's sums or keys, from all its copies. */
UMP_INLINE_ void ump_flush_moment_(const struct ump_batch_ *batch, const char *shared, size_t tally,
                                   size_t word)
{
    const size_t step = batch->copies;
    const uint64_t *keys = (const uint64_t *)(const void *)shared;
    const uint32_t *limbs = (const uint32_t *)(const void *)(shared + batch->sums_at);
    uint64_t *total = &batch->totals[batch->tally[tally].first_word + word];
    uint64_t result = 0, carries = 0;

    if (word >= UMP_TALLY_MAX_) {
        keys += (2 * tally + word - UMP_TALLY_MAX_) * step;
        for (size_t copy = 0; copy < step; copy++)
            result = keys[copy] > result ? keys[copy] : result;
        ump_raise_key_(total, result);
        return;
    }
    limbs += (tally * (size_t)UMP_LIMBS_ + 2 * word) * step;
    for (size_t copy = 0; copy < step; copy++) {
        const uint64_t part = limbs[copy] | (uint64_t)limbs[step + copy] << 32;

        result += part;
        carries += result < part;
    }
    ump_add_words_(total, result);
    ump_add_words_(total + 1, carries);
}

/* One thread's share of adding a block's shared memory to the totals. */
UMP_INLINE_ void ump_flush_tallies_(const struct ump_batch_ *batch, const char *shared,
                                    uint32_t thread)
{
    const uint32_t *counters = (const uint32_t *)(const void *)(shared + batch->counters_at);
    const uint32_t each = UMP_TALLY_MIN_ + 1;
    const uint32_t words = batch->shared_reals ? batch->all_words : batch->words;

    for (uint32_t i = thread; i < batch->tally_count * each; i += batch->block_threads)
        ump_flush_moment_(batch, shared, i / each, i % each);
    for (uint32_t i = thread; batch->shared_counters && i < words; i += batch->block_threads)
        if (counters[i])
            ump_atomic_add_u64(&batch->totals[i], counters[i]);
}

#endif
