/* One trial again, on the host, for its pool. */
#include "ensemble/near.h"

#include "ensemble/engine.h"
#include <inttypes.h>
#include <string.h>

/* The walk ends at a slot it has seen, so a trial that wrote to a freed node cannot trap it. */
static void mark_live(const struct ump_ensemble *ensemble, struct ump_view view, ump_ref free)
{
    const uint32_t start_slots = ensemble->batch.start_slots;

    memcpy(view.live, ensemble->start_live, ump_ceil_div(start_slots, 32) * sizeof *view.live);
    for (ump_ref ref = start_slots; ref < view.slots; ref++)
        view.live[ref / 32] |= 1u << ref % 32;
    for (; ump_view_live(view, free); free = ump_view_next(view, free) - UMP_FREED_)
        view.live[free / 32] &= ~(1u << free % 32);
}

ump_status ump_ensemble_replay(struct ump_ensemble *ensemble, uint64_t trial, struct ump_view *view)
{
    if (!ensemble || !view)
        return ump_null_argument();
    if (trial >= ensemble->config.trials)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "there is no trial %" PRIu64 ", as the last is %" PRIu64, trial,
                                 ensemble->config.trials - 1);

    const struct ump_trial_kind_ *kind = &ensemble->kind;
    struct ump_batch_ batch = ensemble->batch;
    uint64_t head[UMP_TOTAL_HEAD_] = { 0 };

    ump_near_for_cpu(&batch, kind);
    batch.first = trial;
    batch.count = batch.lanes = 1;
    batch.totals = head; /* a rehearsal touches no tally */
    batch.rehearse = batch.only_rehearse = true;
    batch.near_counters = batch.near_reals = false;
    batch.start = ensemble->start;
    batch.slab = NULL;

    const size_t bytes = batch.near_bytes + ump_ceil_div(batch.slots, 32) * sizeof(uint32_t);

    if (!ensemble->replayed && !(ensemble->replayed = ump_ensemble_memory(ensemble, bytes)))
        return UMP_ERR_NOMEM;
    memset(ensemble->replayed, 0, bytes);

    const struct ump_trial_slots_ slots = kind->cpu(&batch, 0, 0, ensemble->replayed);

    *view = (struct ump_view){ .base = ensemble->replayed + batch.tally_bytes,
                               .live = (uint32_t *)(void *)(ensemble->replayed + batch.near_bytes),
                               .stride = batch.stride,
                               .link = (uint32_t)kind->link,
                               .back_link = (uint32_t)kind->back_link,
                               .slots = (uint32_t)ump_min(slots.used, batch.slots) };
    mark_live(ensemble, *view, slots.free);
    if (head[UMP_TOTAL_OVERFLOWED_])
        return ump_ensemble_fail(ensemble, UMP_ERR_FULL,
                                 "trial %" PRIu64 " needs more than %u nodes", trial,
                                 ensemble->config.max_nodes);
    return ump_engine_misuse(ensemble, head);
}
