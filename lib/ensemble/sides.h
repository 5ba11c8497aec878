/* The two places where batches run. Each sets up the ensemble's `batch`, and fills its `fresh`. */
#pragma once

#include "ensemble/ensemble.h"

ump_status ump_cpu_trials_start(struct ump_ensemble *ensemble);
void ump_cpu_trials_run(struct ump_ensemble *ensemble);

ump_status ump_gpu_trials_start(struct ump_ensemble *ensemble);
ump_status ump_gpu_trials_run(struct ump_ensemble *ensemble);
void ump_gpu_trials_stop(struct ump_ensemble *ensemble);
