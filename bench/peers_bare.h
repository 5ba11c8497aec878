/* What a user might pick instead of a pool. These use no part of umpool, and return a cudaError_t.
 */
#ifndef BENCH_PEERS_BARE_H
#define BENCH_PEERS_BARE_H

#include "chain_kernels.h"

enum flat_work {
    FLAT_MAP,  /* as draw_keys does */
    FLAT_SCAN, /* of the amounts, into the balances */
    FLAT_SORT  /* by key */
};

/* Beads in a thrust::device_vector. Thrust's working memory is kept from call to call. */
struct flat;

UMP_BEGIN_C_

int flat_create(size_t count, struct flat **flat);
void flat_destroy(struct flat *flat);

/* On the GPU. A sort moves them. */
struct bead *flat_beads(struct flat *flat);

/* It waits for the result. */
int flat_run(struct flat *flat, enum flat_work work, uint32_t round);

/* cudaMallocAsync and cudaFreeAsync. */
int bare_alloc_async(void **node, size_t bytes, struct CUstream_st *stream);
int bare_free_async(void *node, struct CUstream_st *stream);

UMP_END_C_

#endif
