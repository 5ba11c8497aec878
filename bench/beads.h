/* One long list of beads, on any back end. */
#ifndef BENCH_BEADS_H
#define BENCH_BEADS_H

#include "chain_kernels.h"
#include "zones.h"

struct chain {
    size_t count;
    struct ump_pool *pool;
    struct ump_list list;
    struct ump_order *order;
    ump_ref *nth;           /* as built */
    uint32_t *links;        /* count + 1, on the host */
    uint32_t *device_links; /* this and the stream are chain_create's */
    struct CUstream_st *stream;
};

/* The sizes of a group: a sixteenth of --nodes, that, and four times it. Bars are for the second.
 */
#define CHAIN_SIZES 3
size_t chain_size(unsigned index);

/* Such as "rank, 16Mi". It is good until the next call. */
const char *chain_title(const char *what, size_t count);

/* It has no order yet. */
struct chain *beads_create(size_t count, bool shuffled);
void chain_rank(struct chain *chain);
void chain_check(struct chain *chain, enum bead_check check);
void beads_destroy(struct chain *chain);

#endif
