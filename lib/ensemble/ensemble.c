/* Creating and destroying an ensemble. */
#include "ensemble/engine.h"

#include "ensemble/rules.h"
#include "pool/pool.h"
#include <string.h>

/* A warp's slots in the slab are a 32-bit stride apart. */
#define MOST_POOL_BYTES (64 * UMP_MIB)

void *ump_ensemble_memory(struct ump_ensemble *ensemble, size_t bytes)
{
    const size_t align = ump_max(128, ensemble->kind.node_align);
    const size_t rounded = ump_round_up(ump_max(bytes, 1), align);
    void *memory = aligned_alloc(align, rounded);

    if (!memory) {
        (void)ump_ensemble_fail(ensemble, UMP_ERR_NOMEM, "the host cannot give it %s",
                                ump_size_text(bytes).text);
        return NULL;
    }
    ensemble->host_bytes += rounded;
    return memset(memory, 0, rounded);
}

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
    ensemble->start = ump_ensemble_memory(ensemble, from.slots * ensemble->kind.node_size);
    ensemble->start_live = ump_ensemble_memory(ensemble, ump_ceil_div(from.slots, 32) * 4);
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
    ensemble->args = ump_ensemble_memory(ensemble, ensemble->kind.args_size);
    ensemble->totals = ump_ensemble_memory(ensemble, ump_totals_bytes(&ensemble->batch));
    ensemble->counts = ump_ensemble_memory(
        ensemble, (ensemble->batch.all_words - ensemble->batch.words) * sizeof(uint64_t));
    if (!ensemble->args || !ensemble->totals || !ensemble->counts)
        return UMP_ERR_NOMEM;
    memcpy(ensemble->args, args, ensemble->kind.args_size);
    ensemble->kind.clear_padding(ensemble->args, ensemble->start, ensemble->batch.start_slots);
    ensemble->batch.size = sizeof ensemble->batch;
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
    if (!config || !ensemble)
        return ump_null_argument_in(kind->name);

    ump_status status = ump_runtime_get(&runtime);

    if (status)
        return status;

    struct ump_ensemble *made = calloc(1, sizeof *made);

    if (!made)
        return ump_fail(UMP_ERR_NOMEM, "ensemble '%s': the host is out of memory", kind->name);
    ump_copy_out(&made->kind, sizeof made->kind, kind, kind->size);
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
