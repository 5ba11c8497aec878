/* The trials group's baselines. Each adds the swaps of `count` trials to `bins`, on the GPU. */
#ifndef BENCH_TRIALS_BARE_H
#define BENCH_TRIALS_BARE_H

#include <cuda_runtime_api.h>
#include <umpool/base.h>

#define BARE_MOST_LENGTH 10
#define BARE_BINS 46 /* from no swap to one for each pair */

struct bare_node {
    uint32_t value;
    struct bare_node *next;
};

struct bare_trials {
    uint64_t seed;
    uint32_t count, length;
    unsigned long long *bins;
    struct bare_node *nodes; /* count * length of them; or NULL, for lists in shared memory */
};

UMP_EXTERN_C_ const bool bare_has_curand;
UMP_EXTERN_C_ int bare_sort_lists(struct bare_trials trials, cudaStream_t stream);

#endif
