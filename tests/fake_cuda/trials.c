/*
 * Batches of trials on the double: the CPU entry runs for each thread of each block in turn, with
 * the GPU's layout of shared memory and of the slab.
 */
#include "cuda/enqueue.h"

#include "base/util.h"
#include "tests/fake_cuda/double.h"
#include <stdlib.h>
#include <string.h>
#include <umpool/detail/tally.h>

/* One multiprocessor of a small card. */
#define SHARED_BYTES (64 * UMP_KIB)
#define THREADS 512

/* The library waits for each batch, so the arguments and the kind outlive the launch. */
struct payload {
    const struct ump_trial_kind_ *kind;
    struct ump_batch_ batch;
};

static void run(const void *data)
{
    static _Alignas(128) char shared[SHARED_BYTES]; /* kernels run under the double's lock */
    const struct payload *payload = data;
    const struct ump_batch_ *batch = &payload->batch;
    char *near =
        shared + SHARED_BYTES - batch->shared_bytes; /* a sanitizer sees an overrun there */

    for (uint32_t block = 0; block < batch->blocks; block++) {
        if (ump_lane_(batch, block, 0) >= batch->count)
            break;
        memset(near, DBL_JUNK, batch->shared_bytes);
        memset(near, 0, batch->tally_bytes);
        for (uint32_t thread = 0; thread < batch->block_threads; thread++)
            if (ump_lane_(batch, block, thread) < batch->lanes)
                payload->kind->cpu(batch, block, thread, near);
        for (uint32_t thread = 0; thread < batch->block_threads; thread++)
            ump_flush_tallies_(batch, near, thread);
    }
}

bool ump_can_enqueue_trials(const struct ump_trial_kind_ *kind)
{
    return kind->cpu != NULL;
}

int ump_enqueue_trials(const struct ump_trial_kind_ *kind, const struct ump_batch_ *batch)
{
    const struct payload payload = { kind, *batch };
    const size_t slab_slots = batch->slab ? ump_round_up(batch->lanes, 32) * batch->slots : 0;
    const struct dbl_range ranges[] = {
        { batch->totals, batch->all_words * sizeof *batch->totals },
        { batch->edges, sizeof *batch->edges },
        { batch->start, batch->start_slots * kind->node_size },
        { batch->slab, slab_slots * kind->node_size },
    };

    if (!batch->blocks || batch->shared_bytes > SHARED_BYTES)
        return cudaErrorInvalidConfiguration;

    cudaError_t error = dbl_launch(batch->stream, kind->name, run, &payload, sizeof payload, ranges,
                                   UMP_COUNT(ranges));

    if (error != cudaSuccess)
        (void)cudaGetLastError();
    return (int)error;
}

int ump_fit_trials(const struct ump_trial_kind_ *kind, const struct ump_batch_ *batch, bool in_slab,
                   int *blocks)
{
    (void)kind;
    (void)in_slab;
    *blocks = (int)ump_min(SHARED_BYTES / batch->shared_bytes, THREADS / batch->block_threads);
    return 0;
}
