#include "ensemble/engine.h"

#include "base/trace.h"
#include "cuda/enqueue.h"
#include "ensemble/sides.h"
#include "memory/backend.h"
#include <inttypes.h>
#include <math.h>

/* Far below a display's watchdog, and far above the cost of a launch. */
#define BATCH_SECONDS 0.05
#define MOST_GROWTH 8
#define MOST_BATCH ((uint64_t)1 << 31)

static ump_status choose_device(struct ump_ensemble *ensemble)
{
    const enum ump_trial_memory asked = ensemble->config.memory;
    const struct ump_backend_request wish = { .pool = ensemble->kind.name,
                                              .backend = asked == UMP_TRIAL_HOST ? "host" : NULL,
                                              .device = ensemble->config.device };
    struct ump_backend_selection choice;
    const ump_status status = ump_backend_choose(&ensemble->runtime->platform, &wish, &choice);

    if (status || !choice.device || asked == UMP_TRIAL_HOST)
        return status;
    if (ump_can_enqueue_trials(&ensemble->kind))
        ensemble->device = choice.device;
    else
        ump_tell_of_cpu_kernel(ensemble->kind.name, ensemble->runtime);
    return UMP_OK;
}

ump_status ump_engine_start(struct ump_ensemble *ensemble)
{
    ump_status status = choose_device(ensemble);

    if (status)
        return status;
    ump_effort_add(UMP_EFFORT_ENSEMBLES, 1);
    ensemble->fresh = ump_ensemble_memory(ensemble, ump_totals_bytes(&ensemble->batch));
    if (!ensemble->fresh)
        return UMP_ERR_NOMEM;
    status = ensemble->device ? ump_gpu_trials_start(ensemble) : ump_cpu_trials_start(ensemble);
    ensemble->next_batch = ensemble->config.batch ? ump_min(ensemble->config.batch, MOST_BATCH)
                                                  : ensemble->batch.lanes;
    return status;
}

void ump_engine_stop(struct ump_ensemble *ensemble)
{
    if (ensemble->device)
        ump_gpu_trials_stop(ensemble);
    free(ensemble->near);
    free(ensemble->fresh);
}

/* A batch is whole rounds, of one trial a thread. Its time is that of its busiest thread. */
uint64_t ump_engine_pace(uint64_t threads, uint64_t planned, uint64_t ran, double seconds)
{
    const double rounds = (double)ump_ceil_div(ran, threads);
    const double fitting = round(rounds * BATCH_SECONDS / fmax(seconds, 1e-9));

    /* A range's short last batch is mostly overhead, so it says nothing unless it was slow. */
    if (ran < planned && seconds < BATCH_SECONDS)
        return planned;
    return threads *
           ump_clamp((size_t)fmin(fitting, rounds * MOST_GROWTH), 1, MOST_BATCH / threads);
}

static void note_batch(struct ump_ensemble *ensemble, double seconds)
{
    ensemble->batches++;
    ensemble->seconds += seconds;
    ensemble->longest_batch = fmax(ensemble->longest_batch, seconds);
    if (!ensemble->config.batch)
        ensemble->next_batch = ump_engine_pace(ensemble->batch.lanes, ensemble->next_batch,
                                               ensemble->batch.count, seconds);
}

static ump_status run_once(struct ump_ensemble *ensemble)
{
    struct ump_platform *platform = &ensemble->runtime->platform;
    const double opened = ump_span_begin(platform, ensemble->kind.name), began = ump_seconds();
    ump_status status = UMP_OK;

    if (ensemble->device)
        status = ump_gpu_trials_run(ensemble);
    else
        ump_cpu_trials_run(ensemble);
    note_batch(ensemble, ump_seconds() - began);
    ump_span_end(platform, opened,
                 (struct ump_span){ .name = ensemble->kind.name, .category = "launch" });
    return status;
}

ump_status ump_engine_misuse(const struct ump_ensemble *ensemble, const uint64_t *totals)
{
    if (!totals[UMP_TOTAL_MISUSE_])
        return UMP_OK;
    return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                             "trial %" PRIu64 " records to a tally beyond the %u it has, "
                             "frees a node that it does not have, or links a freed node",
                             ~totals[UMP_TOTAL_MISUSE_], ensemble->batch.tally_count);
}

/*
 * Trials record straight into the tallies, which cannot give a value back. So if one overflows
 * after recording, the batch runs again with rehearsals, and so do later ones while overflows go
 * on.
 */
static ump_status run_batch(struct ump_ensemble *ensemble, uint64_t *totals)
{
    struct ump_batch_ *batch = &ensemble->batch;
    uint64_t *fresh = ensemble->fresh;
    ump_status status = run_once(ensemble);

    if (!status && fresh[UMP_TOTAL_SPOILT_] && !batch->rehearse) {
        batch->rehearse = true;
        status = run_once(ensemble);
    }
    if (status)
        return status;
    batch->rehearse &= fresh[UMP_TOTAL_OVERFLOWED_] != 0;
    if (fresh[UMP_TOTAL_MISUSE_])
        return ump_engine_misuse(ensemble, fresh);
    if (fresh[UMP_TOTAL_SPOILT_])
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%s",
                                 "a trial went another way when it was repeated: "
                                 "it may read a node that it has not written");
    fresh[UMP_TOTAL_TRIALS_] = batch->count;
    if (!ump_totals_merge(batch, totals, fresh))
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%s",
                                 "a tally would have more than 2^64 values");
    return UMP_OK;
}

ump_status ump_engine_run(struct ump_ensemble *ensemble, uint64_t first, uint64_t count,
                          uint64_t *totals)
{
    struct ump_batch_ *batch = &ensemble->batch;
    ump_status status = UMP_OK;

    ump_effort_add(UMP_EFFORT_TRIALS, count);
    for (uint64_t done = 0; !status && done < count; done += batch->count) {
        batch->first = first + done;
        batch->count = (uint32_t)ump_min(count - done, ensemble->next_batch);
        status = run_batch(ensemble, totals);
    }
    return status;
}

static ump_status tell_of_rejected(const struct ump_ensemble *ensemble)
{
    const struct ump_batch_ *batch = &ensemble->batch;

    for (uint32_t i = 0; i < batch->tally_count; i++) {
        const uint64_t count = ensemble->totals[batch->tally[i].first_word + UMP_TALLY_REJECTED_];

        if (count)
            return ump_ensemble_fail(
                ensemble, UMP_ERR_INVALID,
                "tally '%s' leaves out %" PRIu64 " of its values, as they are NaN%s",
                ensemble->tallies[i].name, count,
                batch->first_real[i] ? " or infinite"
                                     : ", infinite or too large for its resolution");
    }
    return UMP_OK;
}

ump_status ump_engine_verdict(const struct ump_ensemble *ensemble)
{
    const uint64_t *totals = ensemble->totals, count = totals[UMP_TOTAL_OVERFLOWED_];
    const size_t named = ump_min(count, 5);
    char list[160] = "", number[24];

    if (!count)
        return tell_of_rejected(ensemble);
    for (size_t i = 0; i < named; i++) {
        snprintf(number, sizeof number, "%" PRIu64, ~totals[UMP_TOTAL_OVERFLOWS_ + i]);
        ump_text_list_add(list, sizeof list, number);
    }
    return ump_ensemble_fail(ensemble, UMP_ERR_FULL,
                             "%" PRIu64 " of %" PRIu64 " trials needed more than %u nodes and "
                             "recorded nothing (%s %s%s): raise max_nodes",
                             count, totals[UMP_TOTAL_TRIALS_], ensemble->config.max_nodes,
                             count == 1 ? "number" : "numbers", list, count > named ? ", ..." : "");
}
