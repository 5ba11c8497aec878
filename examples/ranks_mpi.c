/* All that a program needs in order to run its ensemble on many GPUs and machines. */
#include "ranks.h"

#include "example.h"
#include <umpool/mpi.h>

int start_ranks(char **argv, int *device)
{
    int provided, rank;

    (void)argv;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    must(ump_mpi_device(MPI_COMM_WORLD, device), "choose a GPU");
    return rank;
}

ump_status run_on_ranks(struct ump_ensemble *ensemble, const struct ump_run_config *config)
{
    return ump_mpi_run(ensemble, config, MPI_COMM_WORLD);
}

void end_ranks(void)
{
    MPI_Finalize();
}
