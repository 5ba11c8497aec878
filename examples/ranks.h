/* How an ensemble is run: by one process (ranks_one.c), or by all that mpirun starts (ranks_mpi.c).
 */
#pragma once

#include <umpool.h>

/* Returns this process's rank, and the GPU that it should use. */
int start_ranks(char **argv, int *device);

ump_status run_on_ranks(struct ump_ensemble *ensemble, const struct ump_run_config *config);
void end_ranks(void);
