/* A graph of 8-byte edges, whose lists start in a pool of vertices. */
#ifndef BENCH_GRAPH_KERNELS_H
#define BENCH_GRAPH_KERNELS_H

#include "kernels.h"

struct arc {
    ump_ref vertex, next;
};

struct hub {
    struct ump_list arcs;
    uint32_t in_a_row;
};

struct wiring {
    uint32_t hubs, round;
};

/* Gives each arc a vertex at random. */
UMP_DECLARE_MAP(rewire, struct arc, struct wiring);

/* Counts each hub's arcs that are its own and follow its head in the pool. It uses hubs, then arcs.
 */
UMP_DECLARE_EACH(count_in_a_row, struct hub, int);

#endif
