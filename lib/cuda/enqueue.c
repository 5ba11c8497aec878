#include "cuda/enqueue.h"

bool ump_can_enqueue(const struct ump_kernel_ *kernel)
{
    return kernel->gpu != NULL;
}

int ump_enqueue(const struct ump_kernel_ *kernel, const struct ump_job_ *job)
{
    return kernel->gpu(job);
}

bool ump_can_enqueue_trials(const struct ump_trial_kind_ *kind)
{
    return kind->gpu != NULL;
}

int ump_enqueue_trials(const struct ump_trial_kind_ *kind, const struct ump_batch_ *batch)
{
    return kind->gpu(batch, batch->slab != NULL, NULL);
}

int ump_fit_trials(const struct ump_trial_kind_ *kind, const struct ump_batch_ *batch, bool in_slab,
                   int *blocks)
{
    return kind->gpu(batch, in_slab, blocks);
}
