#include "ensemble/near.h"

#include <umpool/detail/tally.h>

#define BANK_SPAN 128

/* More than these would crowd out the pools. */
#define MOST_MOMENT_BYTES (6 * UMP_KIB)
#define MOST_COUNTER_BYTES (16 * UMP_KIB)

#define KEY_BYTES (2 * sizeof(uint64_t))
#define SUM_BYTES ((size_t)UMP_LIMBS_ * sizeof(uint32_t))

static void place_tallies(struct ump_batch_ *batch, const struct ump_trial_kind_ *kind)
{
    const size_t sets = (size_t)batch->copies * batch->tally_count;
    const size_t words = batch->near_reals ? batch->all_words : batch->words;
    const size_t counter_bytes = batch->near_counters ? words * sizeof(uint32_t) : 0;

    batch->sums_at = (uint32_t)(sets * KEY_BYTES);
    batch->counters_at = (uint32_t)(sets * (KEY_BYTES + SUM_BYTES));
    batch->tally_bytes = (uint32_t)ump_round_up(batch->counters_at + counter_bytes,
                                                ump_max(BANK_SPAN, kind->node_align));
}

void ump_near_for_cpu(struct ump_batch_ *batch, const struct ump_trial_kind_ *kind)
{
    batch->blocks = batch->block_threads = batch->copies = 1;
    batch->near_counters = batch->near_reals = true;
    batch->stride = (uint32_t)kind->node_size;
    place_tallies(batch, kind);
    batch->near_bytes = (uint32_t)ump_round_up(batch->tally_bytes + batch->slots * kind->node_size,
                                               ump_max(BANK_SPAN, kind->node_align));
}

bool ump_near_for_gpu(struct ump_batch_ *batch, const struct ump_trial_kind_ *kind,
                      uint32_t threads, bool with_pools, bool with_reals)
{
    batch->block_threads = threads;
    batch->copies = 32;
    while ((KEY_BYTES + SUM_BYTES) * batch->copies * batch->tally_count > MOST_MOMENT_BYTES)
        batch->copies /= 2;
    batch->near_counters = batch->words * sizeof(uint32_t) <= MOST_COUNTER_BYTES;
    batch->near_reals = with_reals && batch->all_words * sizeof(uint32_t) <= MOST_COUNTER_BYTES;
    place_tallies(batch, kind);
    batch->near_bytes = batch->tally_bytes;
    batch->stride = 0;
    if (!with_pools)
        return true;
    if (kind->node_align > BANK_SPAN || kind->node_size * batch->slots > UMP_MIB)
        return false;

    const size_t last =
        ump_near_offset_(threads - 1, (uint32_t)kind->node_size, (uint32_t)kind->node_align);

    batch->stride = (uint32_t)ump_round_up(last + kind->node_size, BANK_SPAN);
    batch->near_bytes += batch->slots * batch->stride;
    return true;
}
