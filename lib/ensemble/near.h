/* The layout of a block's near memory. */
#pragma once

#include "ensemble/ensemble.h"

/* Sets the batch's members that describe it, for a block of one thread with its pool. */
void ump_near_for_cpu(struct ump_batch_ *batch, const struct ump_trial_kind_ *kind);

/* The same for a block on a GPU. False if no card could hold it. */
bool ump_near_for_gpu(struct ump_batch_ *batch, const struct ump_trial_kind_ *kind,
                      uint32_t threads, bool with_pools, bool with_reals);
