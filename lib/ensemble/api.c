/* The public calls that create, query, replay and destroy an ensemble. */
#include "ensemble/ensemble.h"
#include "ensemble/tallies.h"
#include "pool/pool.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A warp's slots in the slab are a 32-bit stride apart. */
#define MOST_POOL_BYTES (64 * UMP_MIB)

static ump_status check_config(const struct ump_ensemble *ensemble)
{
    const struct ump_ensemble_config *config = &ensemble->config;

    if (config->size != sizeof *config)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%s",
                                 "its config does not start from this release's "
                                 "UMP_ENSEMBLE_CONFIG");
    if (!config->trials)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%s",
                                 "it has 0 trials, but needs at least 1");
    if ((unsigned)config->memory > UMP_TRIAL_HOST)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "its `memory` is %d, which is no ump_trial_memory",
                                 (int)config->memory);
    return UMP_OK;
}

static ump_status view_start(const struct ump_ensemble *ensemble, struct ump_view *view)
{
    const struct ump_trial_kind_ *kind = &ensemble->kind;
    struct ump_pool *pool = ensemble->config.start;
    const ump_status status = ump_host_view(pool, UMP_READ, view);

    if (status)
        return status;
    if (view->stride != kind->node_size)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "its nodes have %zu bytes, but those of pool '%s' have %u",
                                 kind->node_size, pool->name, view->stride);
    if (view->link != kind->link ||
        (kind->back_link != UMP_NO_LINK && view->back_link != kind->back_link))
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "its nodes are not linked by the same members as in pool '%s'",
                                 pool->name);
    while (view->slots > 1 && !ump_view_live(*view, view->slots - 1))
        view->slots--;
    return UMP_OK;
}

static size_t count_live(struct ump_view view)
{
    size_t count = 0;

    for (ump_ref ref = 1; ref < view.slots; ref++)
        count += ump_view_live(view, ref);
    return count;
}

static ump_status copy_start(struct ump_ensemble *ensemble, struct ump_view from)
{
    ensemble->start = ump_ensemble_alloc(ensemble, from.slots * ensemble->kind.node_size);
    ensemble->start_live = ump_ensemble_alloc(ensemble, ump_ceil_div(from.slots, 32) * 4);
    if (!ensemble->start || !ensemble->start_live)
        return UMP_ERR_NOMEM;
    for (size_t ref = 1; ref < from.slots; ref++) {
        if (ump_view_live(from, ref)) {
            memcpy(ensemble->start + ref * from.stride, from.base + ref * from.stride, from.stride);
            ensemble->start_live[ref / 32] |= 1u << ref % 32;
        }
    }
    ensemble->config.start = NULL;
    return UMP_OK;
}

/* Refs stay as they are, so the holes among the nodes of `start` take slots too. */
static ump_status make_pools(struct ump_ensemble *ensemble)
{
    struct ump_ensemble_config *config = &ensemble->config;
    struct ump_view start = { 0 };
    const ump_status status = config->start ? view_start(ensemble, &start) : UMP_OK;

    if (status)
        return status;
    start.slots += !start.slots;

    const size_t live = count_live(start);

    if (!config->max_nodes)
        config->max_nodes = (uint32_t)live;
    if (config->max_nodes < live)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "its max_nodes is %u, but pool '%s' already has %zu nodes",
                                 config->max_nodes, config->start->name, live);

    const size_t slots = start.slots + (config->max_nodes - live);

    if (slots > MOST_POOL_BYTES / ensemble->kind.node_size)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "%zu slots of %zu bytes are more than the %s of a private pool",
                                 slots - 1, ensemble->kind.node_size,
                                 ump_size_text(MOST_POOL_BYTES).text);
    ensemble->batch.slots = (uint32_t)slots;
    ensemble->batch.start_slots = start.slots;
    return copy_start(ensemble, start);
}

static ump_status set_up(struct ump_ensemble *ensemble, const void *args)
{
    ump_status status = check_config(ensemble);

    if (status || (status = ump_rules_make(ensemble)) || (status = make_pools(ensemble)))
        return status;
    ensemble->args = ump_ensemble_alloc(ensemble, ensemble->kind.args_size);
    ensemble->totals = ump_ensemble_alloc(ensemble, ump_totals_bytes(&ensemble->batch));
    ensemble->counts = ump_ensemble_alloc(
        ensemble, (ensemble->batch.all_words - ensemble->batch.words) * sizeof(uint64_t));
    if (!ensemble->args || !ensemble->totals || !ensemble->counts)
        return UMP_ERR_NOMEM;
    memcpy(ensemble->args, args, ensemble->kind.args_size);
    ensemble->kind.clear_padding(ensemble->args, ensemble->start, ensemble->batch.start_slots);
    ensemble->batch.seed = ensemble->config.seed;
    ensemble->batch.arguments = ensemble->args;
    return ump_engine_start(ensemble);
}

ump_status ump_ensemble_create_(const struct ump_trial_kind_ *kind,
                                const struct ump_ensemble_config *config, const void *args,
                                struct ump_ensemble **ensemble)
{
    struct ump_runtime *runtime;

    if (ensemble)
        *ensemble = NULL;
    if (kind->version != UMP_KERNEL_ABI_)
        return ump_fail(UMP_ERR_INVALID,
                        "trial '%s' was compiled with the headers of another release of umpool: "
                        "recompile this file",
                        kind->name);
    if (!config || !ensemble)
        return ump_null_argument_in(kind->name);

    ump_status status = ump_runtime_get(&runtime);

    if (status)
        return status;

    struct ump_ensemble *made = calloc(1, sizeof *made);

    if (!made)
        return ump_fail(UMP_ERR_NOMEM, "ensemble '%s': the host is out of memory", kind->name);
    made->kind = *kind;
    ump_copy_out(&made->config, sizeof made->config, config, config->size);
    made->runtime = runtime;
    made->host_bytes = sizeof *made;
    runtime->ensembles++;
    status = set_up(made, args);
    if (status)
        ump_ensemble_destroy(made);
    else
        *ensemble = made;
    return status;
}

void ump_ensemble_destroy(struct ump_ensemble *ensemble)
{
    if (!ensemble)
        return;
    if (ensemble->running) {
        (void)ump_ensemble_fail(ensemble, UMP_ERR_BUSY, "%s",
                                "it cannot be destroyed while it runs");
        return;
    }
    ump_engine_stop(ensemble);
    ensemble->runtime->ensembles--;
    for (size_t i = 0; i < UMP_MAX_TALLIES; i++)
        free((void *)ensemble->tallies[i].name);
    ump_ranges_release(&ensemble->finished);
    free(ensemble->replayed);
    free(ensemble->counts);
    free(ensemble->edges);
    free(ensemble->totals);
    free(ensemble->start_live);
    free(ensemble->start);
    free(ensemble->args);
    free(ensemble);
}

ump_status ump_ensemble_info_(const struct ump_ensemble *ensemble, struct ump_ensemble_info *info,
                              size_t size)
{
    if (!ensemble || !info)
        return ump_null_argument_in("ump_ensemble_info");

    struct ump_ensemble_info all = {
        .name = ensemble->kind.name,
        .seed = ensemble->config.seed,
        .trials = ensemble->config.trials,
        .finished = ensemble->totals[UMP_TOTAL_TRIALS_],
        .overflowed = ensemble->totals[UMP_TOTAL_OVERFLOWED_],
        .tally_count = ensemble->batch.tally_count,
        .memory = ensemble->memory,
        .device = ensemble->device ? ensemble->device->index : -1,
        .threads = ensemble->batch.lanes,
        .batches = ensemble->batches,
        .seconds = ensemble->seconds,
        .longest_batch = ensemble->longest_batch,
        .host_bytes = ensemble->host_bytes,
        .device_bytes = ensemble->device_bytes,
    };

    for (size_t i = 0; i < ump_min(all.overflowed, UMP_OVERFLOWS_LISTED); i++)
        all.overflows[i] = ~ensemble->totals[UMP_TOTAL_OVERFLOWS_ + i];
    ump_copy_out(info, size, &all, sizeof all);
    return UMP_OK;
}

ump_status ump_ensemble_tally_(const struct ump_ensemble *ensemble, uint32_t index,
                               struct ump_tally *tally, size_t size)
{
    if (!ensemble || !tally)
        return ump_null_argument_in("ump_ensemble_tally");
    if (index >= ensemble->batch.tally_count)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "there is no tally %u, as the last is %u", index,
                                 ensemble->batch.tally_count - 1);

    const struct ump_tally_config *config = &ensemble->tallies[index];
    struct ump_tally all = { .name = config->name,
                             .resolution = config->resolution,
                             .low = config->low,
                             .high = config->high };

    ump_totals_read(&ensemble->batch, index, ensemble->totals, ensemble->counts, &all);
    ump_copy_out(tally, size, &all, sizeof all);
    return UMP_OK;
}

double ump_tally_edge(const struct ump_tally *tally, uint32_t bin)
{
    if (!tally || !tally->bins || bin > tally->bins)
        return NAN;

    const double scale = ump_scale_of(tally->resolution);
    const double low = ump_in_units(tally->low, scale), high = ump_in_units(tally->high, scale);

    if (tally->resolution != 0 && low == rint(low) && high == rint(high) &&
        high - low >= tally->bins && (high - low) * tally->bins < 0x1p63)
        return (low + (double)ump_ceil_div((size_t)(high - low) * bin, tally->bins)) / scale;

    const struct ump_edges edges = ump_edges_of(tally->low, tally->high, tally->bins);

    return ump_edge(&edges, bin);
}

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
    struct ump_batch_ batch = ump_engine_single_trial(ensemble, trial);
    uint64_t head[UMP_TOTAL_HEAD_] = { 0 };

    batch.totals = head; /* a dry run touches no tally */
    batch.dry_run = batch.only_dry_run = true;
    batch.shared_counters = batch.shared_reals = false;

    const size_t bytes = batch.shared_bytes + ump_ceil_div(batch.slots, 32) * sizeof(uint32_t);

    if (!ensemble->replayed && !(ensemble->replayed = ump_ensemble_alloc(ensemble, bytes)))
        return UMP_ERR_NOMEM;
    memset(ensemble->replayed, 0, bytes);

    const struct ump_trial_slots_ slots = kind->cpu(&batch, 0, 0, ensemble->replayed);

    *view =
        (struct ump_view){ .base = ensemble->replayed + batch.tally_bytes,
                           .live = (uint32_t *)(void *)(ensemble->replayed + batch.shared_bytes),
                           .stride = batch.stride,
                           .link = (uint32_t)kind->link,
                           .back_link = (uint32_t)kind->back_link,
                           .slots = (uint32_t)ump_min(slots.used, batch.slots) };
    mark_live(ensemble, *view, slots.free);
    if (head[UMP_TOTAL_OVERFLOWED_])
        return ump_ensemble_fail(ensemble, UMP_ERR_FULL,
                                 "trial %" PRIu64 " needs more than %u nodes", trial,
                                 ensemble->config.max_nodes);
    return ump_engine_check_misuse(ensemble, head);
}
