/* Which GPU each of several processes on one machine should take. */
#pragma once

#include "cuda/device.h"

/* The GPUs that one process sees. Their numbers may differ between processes; addresses do not. */
struct ump_visible_gpus {
    int count;
    struct ump_visible_gpu {
        char pci_bus_id[32];
        bool near; /* to a CPU that the process may run on */
    } gpus[UMP_MAX_DEVICES];
};

/*
 * Gives each process the number of a GPU in its own outlook, or -1 if that is empty. A process
 * takes a near GPU if it can, but shares one only when all that it sees are as busy.
 */
void ump_place_processes(const struct ump_visible_gpus *outlooks, int count, int *cards);
