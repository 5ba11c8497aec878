/* Batches on the CPU: each thread is a block, and takes pieces of the batch. */
#include "ensemble/near.h"
#include "ensemble/sides.h"
#include "ensemble/totals.h"

#include "os/threads.h"
#include <stdatomic.h>
#include <string.h>
#include <umpool/detail/tally.h>

#define PIECES_PER_THREAD 16

ump_status ump_cpu_trials_start(struct ump_ensemble *ensemble)
{
    struct ump_batch_ *batch = &ensemble->batch;
    size_t threads = (size_t)ump_cpu_threads();

    if (ensemble->config.threads)
        threads = ump_min(threads, ensemble->config.threads);
    ump_near_for_cpu(batch, &ensemble->kind);
    batch->lanes = (uint32_t)ump_min(threads, ensemble->config.trials);
    batch->start = ensemble->start;
    batch->totals = ensemble->fresh;
    ensemble->memory = UMP_TRIAL_HOST;
    ensemble->near = ump_ensemble_memory(ensemble, (size_t)batch->lanes * batch->near_bytes);
    return ensemble->near ? UMP_OK : UMP_ERR_NOMEM;
}

struct deal {
    const struct ump_ensemble *ensemble;
    atomic_size_t *dealt; /* trials of the batch */
};

static void run_lane(const void *context, size_t lane)
{
    const struct deal *deal = context;
    const struct ump_batch_ *batch = &deal->ensemble->batch;
    const size_t step = ump_ceil_div(batch->count, (size_t)batch->lanes * PIECES_PER_THREAD);
    char *near = deal->ensemble->near + lane * batch->near_bytes;
    struct ump_batch_ piece = *batch;

    if (*deal->dealt >= batch->count)
        return;
    piece.lanes = 1;
    memset(near, 0, batch->tally_bytes);
    for (size_t done; (done = atomic_fetch_add(deal->dealt, step)) < batch->count;) {
        piece.first = batch->first + done;
        piece.count = (uint32_t)ump_min(step, batch->count - done);
        deal->ensemble->kind.cpu(&piece, 0, 0, near);
    }
    ump_flush_tallies_(batch, near, 0);
}

void ump_cpu_trials_run(struct ump_ensemble *ensemble)
{
    atomic_size_t dealt = 0;

    memset(ensemble->fresh, 0, ump_totals_bytes(&ensemble->batch));
    ump_each_part(run_lane, &(struct deal){ ensemble, &dealt }, ensemble->batch.lanes, false);
}
