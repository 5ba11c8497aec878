/* One process, with no need of MPI. */
#include "ranks.h"

#include "example.h"
#include <limits.h>
#include <unistd.h>

/* Under mpirun each copy would run all the trials, so PROGRAM-mpi takes over. */
static void hand_over(char **argv)
{
    char path[PATH_MAX + sizeof "-mpi"];
    const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);

    if (length > 0) {
        memcpy(path + length, "-mpi", sizeof "-mpi");
        execv(path, argv);
    }
    err(EXIT_FAILURE, "several ranks need %s-mpi, which is built if configure finds MPI", argv[0]);
}

int start_ranks(char **argv, int *device)
{
    const char *ranks = getenv("OMPI_COMM_WORLD_SIZE");

    if (ranks && strcmp(ranks, "1") != 0)
        hand_over(argv);
    *device = UMP_CURRENT_DEVICE;
    return 0;
}

ump_status run_on_ranks(struct ump_ensemble *ensemble, const struct ump_run_config *config)
{
    return ump_ensemble_run_with(ensemble, config);
}

void end_ranks(void)
{
}
