/*
 * The totals of a set of trials: batch->words plain words, with the layout of detail/batch.h. All
 * zeros is the empty set. Equal sets give equal bytes, however they were cut up and merged.
 */
#pragma once

#include <umpool/detail/batch.h>

static inline size_t ump_totals_bytes(const struct ump_batch_ *batch)
{
    return batch->words * sizeof(uint64_t);
}

/* Adds the totals of other trials. False, having changed nothing, if a count would pass 2^64. */
bool ump_totals_merge(const struct ump_batch_ *batch, uint64_t *totals, const uint64_t *other);

/* Whether each histogram adds up to its count, as it does in the totals of any real trials. */
bool ump_totals_agree(const struct ump_batch_ *batch, const uint64_t *totals);

/* Fills in the counts and statistics of one tally. */
void ump_totals_read(const struct ump_tally_rule_ *rule, const uint64_t *totals,
                     struct ump_tally *tally);
