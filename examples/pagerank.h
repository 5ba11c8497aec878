/* The nodes and kernels of the pagerank example. */
#pragma once

#include <umpool.h>

#define DAMPING 0.85

struct edge {
    ump_ref source; /* in the pool of vertices, and in that of shares */
    ump_ref next;   /* the next edge into the same vertex */
    double carried;
};

struct vertex {
    double rank;
    double change;      /* of the rank, in the latest iteration */
    double inflow;      /* what the in-edges carry */
    double dangling;    /* the rank, if there is no out-edge to carry it */
    struct ump_list in; /* in the pool of edges */
    uint32_t out_degree;
};

/* What each out-edge of a vertex carries. Edges read these at random, so they lie close together.
 */
struct share {
    double rank;
};

struct iteration {
    double base; /* the rank of a vertex that has no in-edge */
};

/* Sets `carried` from the source's share. It uses the edges, then the shares. */
UMP_DECLARE_EACH(carry_rank, struct edge, int);

/* Sets the rest of a vertex, and its share, from `inflow`. It uses the vertices, then the shares.
 */
UMP_DECLARE_EACH(settle_rank, struct vertex, struct iteration);
