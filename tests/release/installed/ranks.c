/* Succeeds if it is linked with libumpool, libumpool-mpi and MPI. It starts no rank. */
#include <umpool/mpi.h>

int main(void)
{
    ump_status (*volatile choose)(MPI_Comm, int *) = ump_mpi_device;
    int started = 1;

    return MPI_Initialized(&started) != MPI_SUCCESS || started || !choose || !ump_version();
}
