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

/* Refs stay as they are, so the holes among the live nodes become the first free ones. */
static void copy_start(struct ump_ensemble *ensemble, struct ump_view from)
{
    struct ump_view to = { .base = ensemble->start, .stride = from.stride, .link = from.link };

    for (ump_ref ref = ensemble->batch.start_slots - 1; ref != UMP_NIL; ref--) {
        if (ump_view_live(from, ref)) {
            memcpy(ump_view_at(to, ref), ump_view_at(from, ref), from.stride);
        } else {
            *ump_view_link_(to, ref, to.link) = ensemble->batch.start_free;
            ensemble->batch.start_free = ref;
        }
    }
}

static ump_status make_pools(struct ump_ensemble *ensemble)
{
    struct ump_view start = { .slots = 1 };
    const ump_status status = ensemble->config.start ? view_start(ensemble, &start) : UMP_OK;
    const uint32_t last = start.slots ? start.slots - 1 : 0;
    const size_t nodes = ensemble->config.max_nodes ? ensemble->config.max_nodes : last;

    if (status)
        return status;
    if (nodes < last)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "its max_nodes is %zu, but pool '%s' has a node at ref %u", nodes,
                                 ensemble->config.start->name, last);
    if (nodes >= MOST_POOL_BYTES / ensemble->kind.node_size)
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID,
                                 "%zu nodes of %zu bytes are more than the %s of a private pool",
                                 nodes, ensemble->kind.node_size,
                                 ump_size_text(MOST_POOL_BYTES).text);
    ensemble->batch.slots = (uint32_t)nodes + 1;
    ensemble->batch.start_slots = last + 1;
    ensemble->start = ump_ensemble_memory(ensemble, (last + (size_t)1) * ensemble->kind.node_size);
    if (!ensemble->start)
        return UMP_ERR_NOMEM;
    copy_start(ensemble, start);
    ensemble->config.start = NULL;
    return UMP_OK;
}

static ump_status set_up(struct ump_ensemble *ensemble, const void *args)
{
    ump_status status = check_config(ensemble);

    if (status || (status = ump_rules_make(ensemble)) || (status = make_pools(ensemble)))
        return status;
    ensemble->args = ump_ensemble_memory(ensemble, ensemble->kind.args_size);
    ensemble->totals = ump_ensemble_memory(ensemble, ump_totals_bytes(&ensemble->batch));
    if (!ensemble->args || !ensemble->totals)
        return UMP_ERR_NOMEM;
    memcpy(ensemble->args, args, ensemble->kind.args_size);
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
    ump_engine_stop(ensemble);
    ensemble->runtime->ensembles--;
    for (size_t i = 0; i < UMP_MAX_TALLIES; i++)
        free((void *)ensemble->tallies[i].name);
    free(ensemble->replayed);
    free(ensemble->totals);
    free(ensemble->start);
    free(ensemble->args);
    free(ensemble);
}
