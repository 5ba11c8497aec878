/* Writes a pool back into a pointer list. All that can fail comes before the first write. */
#include "pointers/import.h"

#include "pool/supply.h"
#include <inttypes.h>
#include <stdlib.h>

#define FAIL(status, format, ...) \
    ump_pool_fail(plan->pool, status, "cannot export: " format, __VA_ARGS__)

struct plan {
    struct ump_pool *pool;
    struct ump_import_state *state;
    struct ump_view view;
    ump_ref head;
    bool *listed;           /* by ref */
    bool *host_wins;        /* by ref: only the original has changed */
    struct ump_nodes order; /* the new list */
};

/* Nodes that the host linked since would be lost, and ones that it unlinked may have been freed. */
static ump_status check_unchanged(const struct plan *plan)
{
    const struct ump_pointer_list *list = &plan->state->list;
    const struct ump_nodes old = plan->state->order;

    for (size_t i = 0; i <= old.count; i++)
        if (ump_pointer_load(i ? old.at[i - 1] + list->link : list->head) !=
            ump_link_value(list, old, i))
            return FAIL(UMP_ERR_INVALID,
                        "link %zu of the pointer list changed after the import or the last export",
                        i);
    return UMP_OK;
}

/* The original of the node that has this ref now, or NULL. */
static char *original_of(const struct plan *plan, ump_ref ref)
{
    return ump_is_copy(plan->pool, ref) ? plan->state->original[ref].node : NULL;
}

static const char *copy_at(const struct plan *plan, ump_ref ref)
{
    return UMP_VIEW_AT(const char, plan->view, ref);
}

/* Decides whose values each original gets. Freeing a node counts as changing it. */
static ump_status compare_values(struct plan *plan)
{
    const struct ump_import_state *state = plan->state;

    for (ump_ref ref = 1; ref < state->slots; ref++) {
        const struct ump_original *original = &state->original[ref];
        const uint64_t host = original->node ? ump_digest_values(&state->list, original->node) : 0;

        if (!original->node || host == original->digest)
            continue;

        const bool kept = original_of(plan, ref);
        const uint64_t pool = kept ? ump_digest_values(&state->list, copy_at(plan, ref)) : 0;

        if (!kept || (pool != original->digest && pool != host))
            return FAIL(UMP_ERR_STALE,
                        "ref %" PRIu32 " was %s in the pool, and the host changed its original too",
                        ref, kept ? "changed" : "freed");
        plan->host_wins[ref] = pool != host;
    }
    return UMP_OK;
}

static ump_status read_order(struct plan *plan)
{
    struct ump_nodes *order = &plan->order;

    for (ump_ref ref = plan->head; ref != UMP_NIL; ref = ump_view_next(plan->view, ref)) {
        if (!ump_view_live(plan->view, ref))
            return FAIL(UMP_ERR_CORRUPT, "link %zu leads to ref %" PRIu32 ", which is not live",
                        order->count, ref);
        if (plan->listed[ref])
            return FAIL(UMP_ERR_CORRUPT,
                        "the list has a cycle: link %zu leads back to ref %" PRIu32, order->count,
                        ref);
        if (!original_of(plan, ref) && !plan->state->list.allocate)
            return FAIL(UMP_ERR_INVALID,
                        "ref %" PRIu32 ", at position %zu, was added in the pool, and the list's "
                        "description has no `allocate`",
                        ref, order->count);
        plan->listed[ref] = true;
        order->at[order->count++] = original_of(plan, ref);
    }
    return UMP_OK;
}

static void release_added(const struct plan *plan)
{
    ump_ref ref = plan->head;

    for (size_t i = 0; i < plan->order.count; i++, ref = ump_view_next(plan->view, ref))
        if (plan->order.at[i] && !original_of(plan, ref))
            plan->state->list.release(plan->order.at[i]);
}

static ump_status allocate_added(const struct plan *plan)
{
    const struct ump_pointer_list *list = &plan->state->list;

    for (size_t i = 0; i < plan->order.count; i++) {
        if (plan->order.at[i])
            continue;
        plan->order.at[i] = list->allocate(list->node_size);

        const uintptr_t node = (uintptr_t)plan->order.at[i];

        if (node && !(node & (list->node_align - 1)))
            continue;
        release_added(plan);
        if (node)
            return FAIL(UMP_ERR_INVALID, "`allocate` gave a node that is not aligned to %zu",
                        list->node_align);
        return FAIL(UMP_ERR_NOMEM, "`allocate` gave no node for position %zu", i);
    }
    return UMP_OK;
}

static void write_values(const struct plan *plan, ump_ref ref, char *node)
{
    const struct ump_pointer_list *list = &plan->state->list;

    if (plan->host_wins[ref])
        return;
    memcpy(node, copy_at(plan, ref), list->node_size);
    plan->state->original[ref] = (struct ump_original){ node, ump_digest_values(list, node) };
}

static void write_listed(const struct plan *plan)
{
    const struct ump_pointer_list *list = &plan->state->list;
    const struct ump_nodes order = plan->order;
    ump_ref ref = plan->head;

    for (size_t i = 0; i < order.count; i++, ref = ump_view_next(plan->view, ref)) {
        char *node = order.at[i];

        write_values(plan, ref, node);
        ump_pointer_store(node + list->link, ump_link_value(list, order, i + 1));
        if (list->back_link != UMP_NO_LINK)
            ump_pointer_store(node + list->back_link, ump_back_link_value(list, order, i));
    }
    ump_pointer_store(list->head, ump_link_value(list, order, 0));
    if (list->tail)
        ump_pointer_store(list->tail, ump_back_link_value(list, order, order.count));
}

static void write_unlisted(const struct plan *plan)
{
    struct ump_import_state *state = plan->state;

    for (ump_ref ref = 1; ref < state->slots; ref++) {
        char *node = state->original[ref].node;
        const bool kept = original_of(plan, ref);

        if (!node || (kept && plan->listed[ref]))
            continue;
        if (kept)
            write_values(plan, ref, node);
        ump_clear_links(&state->list, node);
        if (kept)
            continue;
        state->original[ref].node = NULL;
        if (state->list.release)
            state->list.release(node);
    }
}

static ump_status prepare(struct plan *plan)
{
    ump_status status = ump_host_view(plan->pool, UMP_READ, &plan->view);

    if (!status)
        status = check_unchanged(plan);
    if (status)
        return status;

    const size_t slots = ump_max(plan->view.slots, plan->state->slots) + 1;

    plan->listed = calloc(2 * slots, sizeof *plan->listed);
    plan->order.at = calloc(slots, sizeof *plan->order.at);
    if (!plan->listed || !plan->order.at || !ump_import_reserve(plan->state, plan->view.slots))
        return FAIL(UMP_ERR_NOMEM, "out of memory for the order of %zu nodes", slots);
    plan->host_wins = plan->listed + slots;
    status = compare_values(plan);
    if (!status)
        status = read_order(plan);
    return status ? status : allocate_added(plan);
}

ump_status ump_pointers_export(struct ump_import *import)
{
    if (!import)
        return ump_null_argument();
    if (!import->state_)
        return ump_fail(UMP_ERR_INVALID, "%s: the import failed, or is closed", __func__);

    struct plan plan = { .pool = import->pool, .state = import->state_, .head = import->list.head };
    ump_status status = prepare(&plan);

    if (status) {
        free(plan.order.at);
    } else {
        write_unlisted(&plan);
        write_listed(&plan);
        status = ump_supply_track(plan.pool, plan.view.slots);
        free(plan.state->order.at);
        plan.state->order = plan.order;
    }
    free(plan.listed);
    return status;
}
