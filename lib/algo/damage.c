#include "algo/damage.h"

#include <inttypes.h>
#include <stdlib.h>

#define fail_damaged(task, format, ...)                                                    \
    ump_pool_fail((task)->runner.pool, UMP_ERR_CORRUPT, "%s: " format, (task)->party.name, \
                  __VA_ARGS__)

/* On the host. `visitor` is 1 + the list that has been through a node, or 0. */
struct evidence {
    struct ump_view view; /* only its bitmap */
    ump_ref *links;
    uint32_t *visitor;
    struct ump_heads heads;
};

static ump_status walk(struct ump_task *task, const struct evidence *e, uint32_t list)
{
    for (ump_ref at = ump_head_of(&e->heads, list), from = UMP_NIL; at;
         from = at, at = e->links[at]) {
        const char *fault = ump_view_live(e->view, at)                ? NULL
                            : at > task->runner.pool->slots.max_nodes ? "out of range"
                                                                      : "free";

        if (fault && from)
            return fail_damaged(task, "ref %" PRIu32 " links to ref %" PRIu32 ", which is %s", from,
                                at, fault);
        if (fault)
            return fail_damaged(task,
                                "the head of list %" PRIu32 " is ref %" PRIu32 ", which is %s",
                                list, at, fault);
        if (e->visitor[at] == list + 1)
            return fail_damaged(
                task, "list %" PRIu32 " has a cycle: ref %" PRIu32 " links back to ref %" PRIu32,
                list, from, at);
        if (e->visitor[at])
            return fail_damaged(task,
                                "lists %" PRIu32 " and %" PRIu32 " share a tail from ref %" PRIu32,
                                e->visitor[at] - 1, list, at);
        e->visitor[at] = list + 1;
    }
    return UMP_OK;
}

/* NULL if out of memory, or after a CUDA error. */
static void *fetch(struct ump_task *task, const void *from, size_t bytes)
{
    void *copy = malloc(bytes + 1);

    if (copy && ump_step_fetch(&task->runner, copy, from, bytes))
        return copy;
    free(copy);
    return NULL;
}

static size_t bitmap_bytes(uint32_t slots)
{
    return ump_ceil_div(slots, 32) * sizeof(uint32_t);
}

ump_status ump_damage_name(struct ump_task *task, const ump_ref *links,
                           const struct ump_heads *heads)
{
    const uint32_t slots = task->view[0].slots;
    uint32_t *owners = heads->live ? fetch(task, heads->live, bitmap_bytes(heads->count)) : NULL;
    const struct evidence e = {
        .view = { .live = fetch(task, task->view[0].live, bitmap_bytes(slots)), .slots = slots },
        .links = fetch(task, links, slots * sizeof *links),
        .visitor = calloc(slots + (size_t)1, sizeof *e.visitor),
        .heads = { fetch(task, heads->base,
                         (size_t)(heads->count - 1) * heads->stride + sizeof(struct ump_list)),
                   owners, heads->stride, heads->count },
    };
    ump_status status = UMP_OK;

    if (e.view.live && e.links && e.visitor && e.heads.base && (owners || !heads->live))
        for (uint32_t list = 0; list < heads->count && !status; list++)
            status = walk(task, &e, list);
    free(owners);
    free(e.view.live);
    free(e.links);
    free(e.visitor);
    free(e.heads.base);
    if (status || task->runner.error)
        return status;
    return fail_damaged(task, "%s", "a list is damaged, and there is no memory to find where");
}
