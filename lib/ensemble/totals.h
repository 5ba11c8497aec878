/*
 * The totals of a set of trials: batch->all_words words, with the layout of detail/batch.h. All
 * zeros is the empty set. Equal sets give equal bytes, however they were cut up and merged.
 */
#pragma once

#include <umpool/detail/batch.h>

static inline size_t ump_totals_bytes(const struct ump_batch_ *batch)
{
    return batch->all_words * sizeof(uint64_t);
}

/* Adds the totals of other trials. False, having changed nothing, if a count would pass 2^64. */
bool ump_totals_merge(const struct ump_batch_ *batch, uint64_t *totals, const uint64_t *other);

/* Whether each histogram adds up to its count, as it does in the totals of any real trials. */
bool ump_totals_agree(const struct ump_batch_ *batch, const uint64_t *totals);

/* Whether any value is in the words for reals. */
bool ump_totals_have_reals(const struct ump_batch_ *batch, const uint64_t *totals);

/*
 * Fills in the counts and statistics of one tally, and its resolution if that is 0 and its values
 * are whole. Its histogram may be put in `room`, which has all_words - words words.
 */
void ump_totals_read(const struct ump_batch_ *batch, uint32_t index, const uint64_t *totals,
                     uint64_t *room, struct ump_tally *tally);
