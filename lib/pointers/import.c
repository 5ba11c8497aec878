#include "pointers/import.h"

#include "pool/pool.h"
#include <stdlib.h>

bool ump_import_reserve(struct ump_import_state *state, size_t slots)
{
    if (slots <= state->slots)
        return true;

    char **original = reallocarray(state->original, slots, sizeof *original);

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
        state->original[refs[i]] = order.at[i];
    }
    free(refs);
    return status;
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
    if (!status) {
        import->pool->imported = true;
        status = copy_nodes(import);
    }
    if (status)
        ump_pointers_close(import);
    return status;
}

void *ump_pointers_original(const struct ump_import *import, ump_ref ref)
{
    const struct ump_import_state *state = import ? import->state_ : NULL;

    return state && ref < state->slots ? state->original[ref] : NULL;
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
