/* Runs ranges of trials in batches, on the CPU or a GPU. The scheduler chooses the ranges. */
#pragma once

#include "ensemble/ensemble.h"
#include "ensemble/tallies.h"

/* Chooses the CPU or a GPU, and takes all the memory that batches will need. */
ump_status ump_engine_start(struct ump_ensemble *ensemble);
void ump_engine_stop(struct ump_ensemble *ensemble);

/* The trials that the next batch should have: it grows or shrinks until one takes about 50 ms. */
static inline uint64_t ump_engine_batch(const struct ump_ensemble *ensemble)
{
    return ensemble->next_batch;
}

/* That number, after `ran` trials of a batch that should have had `planned` took `seconds`. */
uint64_t ump_engine_tune_batch(uint64_t threads, uint64_t planned, uint64_t ran, double seconds);

/*
 * Runs trials `first` to `first + count - 1`, in as many batches as that takes, and merges them
 * into `totals`, which may be the ensemble's. On failure the batches before the failed one are in,
 * and totals[UMP_TOTAL_TRIALS_] has grown by just those. An overflow is no failure here.
 */
ump_status ump_engine_run(struct ump_ensemble *ensemble, uint64_t first, uint64_t count,
                          uint64_t *totals);

/* Fails if the totals name a trial that misused its tallies or its pool. */
ump_status ump_engine_check_misuse(const struct ump_ensemble *ensemble, const uint64_t *totals);

/* What a run that has ended returns: a failure if the tallies leave out a trial or a value. */
ump_status ump_engine_final_status(const struct ump_ensemble *ensemble);

void ump_lay_out_shared_for_cpu(struct ump_batch_ *batch, const struct ump_trial_kind_ *kind);
