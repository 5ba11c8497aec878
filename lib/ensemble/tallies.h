/*
 * Tallies on the host: their bins, the rules by which trials record to them, and their totals. The
 * totals of a set of trials are batch->all_words words, laid out as in detail/batch.h. All zeros is
 * the empty set. Equal sets give equal bytes, however they were split and merged.
 */
#pragma once

#include "ensemble/ensemble.h"
#include <stdint.h>
#include <umpool/detail/batch.h>

/* Units in 1. It is exactly 1000 for a resolution of 0.001, and 1 for none. */
double ump_scale_of(double resolution);

/* value * scale, or the whole number that it misses only because both are binary fractions. */
double ump_in_units(double value, double scale);

/* Edge i is (low * (bins - i) + high * i) / (bins * scale). */
struct ump_edges {
    double low, high, scale;
    uint32_t bins;
};

/* Ends that are short decimals give the edges that a person would write: 0.3, not 3 * 0.1. */
struct ump_edges ump_edges_of(double low, double high, uint32_t bins);
double ump_edge(const struct ump_edges *edges, uint32_t index);

/* Checks and copies the config's tallies, and sets the batch's rules, words and edges. */
ump_status ump_rules_make(struct ump_ensemble *ensemble);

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
 * are whole. Its histogram may be put in `scratch`, which has all_words - words words.
 */
void ump_totals_read(const struct ump_batch_ *batch, uint32_t index, const uint64_t *totals,
                     uint64_t *scratch, struct ump_tally *tally);
