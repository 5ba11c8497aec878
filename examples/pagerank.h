/* The nodes and kernels of the pagerank example. */
#pragma once

#include <umpool.h>

#define DAMPING 0.85

struct edge {
    ump_ref source; /* in the pool of vertices */
    ump_ref next;   /* the next edge into the same vertex */
};

struct vertex {
    double rank;
    double change;      /* of the rank, in the latest iteration */
    double share;       /* what each out-edge carries */
    double dangling;    /* the rank, if there is no out-edge to carry it */
    struct ump_list in; /* in the pool of edges */
    uint32_t out_degree;
};

struct iteration {
    double base; /* the rank of a vertex that has no in-edge */
};

/* Sets `share` and `dangling` from `rank`. It ignores its argument. */
UMP_DECLARE_MAP(offer_rank, struct vertex, int);

/* Sets `rank` and `change` from the sources' shares. It uses the vertices, then the edges. */
UMP_DECLARE_EACH(collect_rank, struct vertex, struct iteration);
