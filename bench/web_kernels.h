/* A power-law graph in the pagerank example's pools, and other ways than its own to sum in-edges.
 */
#ifndef BENCH_WEB_KERNELS_H
#define BENCH_WEB_KERNELS_H

#include "examples/pagerank.h"
#include "kernels.h"

#include <math.h>

/*
 * The vertex of popularity i is drawn in proportion to i^-0.6, so degrees fall off with exponent
 * 2.67. A prime scatters the popular ones. Both sides round these operations alike.
 */
static inline UMP_HOST_DEVICE uint32_t drawn_vertex(uint32_t bits, uint32_t vertices,
                                                    uint32_t first)
{
    const double u = bits * 0x1p-32;

    return (uint32_t)(((uint64_t)(u * u * sqrt(u) * vertices) * 2654435761u + first) % vertices);
}

/* Edges and vertices count from 0. The largest hub is vertex 0, so a CSR kernel starts it first. */
static inline UMP_HOST_DEVICE uint32_t target_of(uint32_t edge, uint32_t vertices)
{
    return drawn_vertex(scramble(scramble(edge)), vertices, 0);
}

static inline UMP_HOST_DEVICE uint32_t source_of(uint32_t edge, uint32_t vertices)
{
    return drawn_vertex(scramble(~scramble(edge)), vertices, vertices / 2);
}

/* A struct edge until it has been grouped. */
struct loose_edge {
    ump_ref source, next, target, unused;
};

/* A vertex with more in-edges than one thread should sum. */
#define MOST_FOR_A_THREAD 64

struct crowd {
    ump_ref vertex;
};

UMP_DECLARE_MAP(clear_vertex, struct vertex, int);
UMP_DECLARE_MAP(clear_inflow, struct vertex, int);

/* It takes the number of vertices, and counts their out-edges. It uses edges, then vertices. */
UMP_DECLARE_EACH(draw_edge, struct loose_edge, uint32_t);

/* Sets `inflow` by following the links. It uses vertices, edges and shares. */
UMP_DECLARE_EACH(sum_by_links, struct vertex, int);

/* The rest need compact edges, so that a list is all the refs from its head to its tail. */

/* It uses vertices, then the crowds that it allocates. */
UMP_DECLARE_EACH(find_crowds, const struct vertex, int);

/* As sum_by_links, but for the crowds. */
UMP_DECLARE_EACH(sum_short_list, struct vertex, int);

/* It uses crowds, edges, shares and vertices. */
UMP_DECLARE_TEAM(sum_crowd, const struct crowd, int);

#endif
