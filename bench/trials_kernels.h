/* The example's trial again, with each swap made by the list primitives alone. */
#ifndef BENCH_TRIALS_KERNELS_H
#define BENCH_TRIALS_KERNELS_H

#include "examples/trials.h"

UMP_DECLARE_TRIAL(sort_by_primitives, struct shuffle);

#endif
