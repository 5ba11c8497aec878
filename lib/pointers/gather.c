/* The calls that only read a pointer list. */
#include "pointers/walk.h"

#include "base/log.h"
#include <stdlib.h>
#include <umpool/heap.h>

ump_status ump_pointers_check(const struct ump_pointer_list *list, size_t *position)
{
    struct ump_nodes nodes;
    ump_status status =
        ump_pointers_walk(__func__, list, UMP_WALK_IN_HEAP | UMP_WALK_BACK_LINKS, &nodes);

    if (position)
        *position = nodes.count;
    free(nodes.at);
    return status;
}

ump_status ump_pointers_gather(const struct ump_pointer_list *list, void ***nodes, size_t *count)
{
    if (nodes)
        *nodes = NULL;
    if (count)
        *count = 0;
    if (!nodes || !count)
        return ump_null_argument();

    /* The array grows in ordinary memory, as large heap blocks cost a CUDA call each. */
    struct ump_nodes found;
    ump_status status = ump_pointers_walk(__func__, list, 0, &found);

    if (status || !found.count)
        return status;
    *nodes = ump_malloc(found.count * sizeof **nodes);
    if (*nodes) {
        memcpy(*nodes, found.at, found.count * sizeof **nodes);
        *count = found.count;
    } else {
        status = ump_fail(UMP_ERR_NOMEM, "%s: the heap has no room for an array of %zu nodes",
                          __func__, found.count);
    }
    free(found.at);
    return status;
}
