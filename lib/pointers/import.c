#include "pointers/import.h"

#include "base/bytes.h"
#include "os/sanitizer.h"
#include "pool/supply.h"
#include <stdlib.h>

bool ump_import_reserve(struct ump_import_state *state, size_t slots)
{
    if (slots <= state->slots)
        return true;

    struct ump_original *original = reallocarray(state->original, slots, sizeof *original);

    if (!original)
        return false;
    memset(original + state->slots, 0, (slots - state->slots) * sizeof *original);
    state->original = original;
    state->slots = slots;
    return true;
}

void ump_clear_links(const struct ump_pointer_list *list, char *node)
{
    ump_pointer_store(node + list->link, NULL);
    if (list->back_link != UMP_NO_LINK)
        ump_pointer_store(node + list->back_link, NULL);
}

uint64_t ump_digest_values(const struct ump_pointer_list *list, const char *node)
{
    const size_t back = list->back_link == UMP_NO_LINK ? list->link : list->back_link;
    const size_t low = ump_min(list->link, back), high = ump_max(list->link, back);
    const size_t middle = low + sizeof(void *), last = high + sizeof(void *);
    uint64_t digest = ump_hash(node, low, 0);

    if (high > middle)
        digest = ump_hash(node + middle, high - middle, digest);
    digest = ump_hash(node + last, list->node_size - last, digest);
    /* The padding need never have been written. */
    ump_sanitizer_define(&digest, sizeof digest);
    return digest;
}

bool ump_is_copy(const struct ump_pool *pool, ump_ref ref)
{
    return ref < pool->tracked_slots && ump_slots_is_live(&pool->slots, ref) &&
           !ump_supply_generations(pool)[ref];
}

static ump_status fail_no_memory(void)
{
    return ump_fail(UMP_ERR_NOMEM, "ump_pointers_import: out of memory");
}

static ump_status create_pool(const struct ump_pointer_list *list,
                              const struct ump_pool_config *given, struct ump_pool **pool)
{
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(char);

    if (given && given->size != sizeof *given)
        return ump_pool_create(given, pool); /* which refuses it, and says why */
    if (given && given->node_size != list->node_size)
        return ump_fail(UMP_ERR_INVALID,
                        "ump_pointers_import: the config's nodes have %zu bytes, the list's %zu",
                        given->node_size, list->node_size);
    if (given)
        config = *given;
    config.node_size = list->node_size;
    config.node_align = ump_max(config.node_align, list->node_align);
    config.link = list->link;
    config.back_link = list->back_link;
    return ump_pool_create(&config, pool);
}

static ump_status copy_nodes(struct ump_import *import)
{
    struct ump_import_state *state = import->state_;
    const struct ump_nodes order = state->order;
    struct ump_view view;
    ump_ref *refs = reallocarray(NULL, order.count + 1, sizeof *refs);
    ump_status status = refs ? ump_alloc_many(import->pool, order.count, refs) : fail_no_memory();

    if (!status)
        status = ump_host_view(import->pool, UMP_READ_WRITE, &view);
    if (!status && !ump_import_reserve(state, view.slots))
        status = fail_no_memory();
    for (size_t i = 0; !status && i < order.count; i++) {
        ump_clear_links(&state->list, memcpy(ump_view_at(view, refs[i]), order.at[i], view.stride));
        ump_view_append(view, &import->list, refs[i]);
        state->original[refs[i]] =
            (struct ump_original){ order.at[i], ump_digest_values(&state->list, order.at[i]) };
    }
    free(refs);
    return status ? status : ump_supply_track(import->pool, view.slots);
}

ump_status ump_pointers_import(const struct ump_pointer_list *list,
                               const struct ump_pool_config *config, struct ump_import *import)
{
    if (!import)
        return ump_null_argument();

    struct ump_import_state *state = calloc(1, sizeof *state);
    ump_status status = state
                            ? ump_pointers_walk(__func__, list, UMP_WALK_BACK_LINKS, &state->order)
                            : fail_no_memory();

    *import = (struct ump_import){ .state_ = state };
    if (!status) {
        state->list = *list;
        status = create_pool(list, config, &import->pool);
    }
    if (!status)
        status = copy_nodes(import);
    if (status)
        ump_pointers_close(import);
    return status;
}

void *ump_pointers_original(const struct ump_import *import, ump_ref ref)
{
    const struct ump_import_state *state = import ? import->state_ : NULL;

    if (!state || ref >= state->slots ||
        (ump_is_live(import->pool, ref) && !ump_is_copy(import->pool, ref)))
        return NULL;
    return state->original[ref].node;
}

ump_status ump_pointers_close(struct ump_import *import)
{
    if (!import || !import->state_)
        return UMP_OK;

    struct ump_import_state *state = import->state_;
    ump_status status = ump_pool_destroy(import->pool);

    if (status == UMP_ERR_BUSY)
        return status;
    free(state->order.at);
    free(state->original);
    free(state);
    *import = (struct ump_import){ 0 };
    return status;
}
