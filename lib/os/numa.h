/* Every call into hwloc. Node numbers are the operating system's. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The topology is loaded at the first question, and never on a machine with one node. */
struct ump_numa {
    pthread_mutex_t lock;
    bool tried;
    struct hwloc_topology *topology;
};

void ump_numa_init(struct ump_numa *numa);
void ump_numa_release(struct ump_numa *numa);

/* Whether placement can matter here. */
bool ump_numa_has_several(struct ump_numa *numa);
bool ump_numa_has_node(struct ump_numa *numa, int node);

/* The node nearest a PCI device, or -1 if it is unknown or there is only one. */
int ump_numa_nearest(struct ump_numa *numa, const char *pci_bus_id);

/* Whether this thread may run on a CPU of that node. True if that is unknown. */
bool ump_numa_runs_near(struct ump_numa *numa, int node);

/* Prefers `node` for untouched pages. A failure costs only speed. */
void ump_numa_bind(struct ump_numa *numa, void *start, size_t bytes, int node);
