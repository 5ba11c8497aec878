/* One long list of beads on the GPU, and its links as a dense array. */
#ifndef BENCH_CHAIN_H
#define BENCH_CHAIN_H

#include "chain_kernels.h"
#include "gpu.h"

struct chain {
    size_t count;
    struct ump_pool *pool;
    struct ump_list list;
    struct ump_order *order;
    ump_ref *nth;    /* as built */
    uint32_t *links; /* count + 1, on the host */
    uint32_t *device_links;
    cudaStream_t stream;
};

/* The sizes of a group: a sixteenth of --nodes, that, and four times it. Bars are for the second.
 */
#define CHAIN_SIZES 3
size_t chain_size(unsigned index);

/* Such as "rank, 16Mi". It is good until the next call. */
const char *chain_title(const char *what, size_t count);

/* It has no order yet. */
struct chain *chain_create(size_t count, bool shuffled);
void chain_rank(struct chain *chain);
void chain_check(struct chain *chain, enum bead_check check);
void chain_destroy(struct chain *chain);

void *device_array(size_t bytes);

/* A copy of device memory, which the caller frees. */
void *device_fetch(const void *array, size_t bytes);

/* Times a device-to-device copy of as many bytes as the pool has. */
struct contestant chain_copier(const struct chain *chain);
void chain_copier_finish(struct contestant *contestant);

#endif
