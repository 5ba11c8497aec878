#include "edge_list.h"
#include "example.h"

#include <string.h>

static int by_id(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static int by_target(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;

    return a->to != b->to ? by_id(&a->to, &b->to) : by_id(&a->from, &b->from);
}

/* Sorts an array that is not empty, drops repeats, and returns how many items are left. */
static size_t sort_distinct(void *array, size_t count, size_t size,
                            int (*compare)(const void *, const void *))
{
    char *items = array;
    size_t kept = 1;

    qsort(items, count, size, compare);
    for (size_t i = 1; i < count; i++)
        if (compare(items + (kept - 1) * size, items + i * size) != 0)
            memmove(items + kept++ * size, items + i * size, size);
    return kept;
}

static size_t index_of(const struct edge_list *list, uint64_t id)
{
    const uint64_t *found = bsearch(&id, list->ids, list->vertex_count, sizeof id, by_id);

    return (size_t)(found - list->ids);
}

struct edge_list edge_list_read(const char *path)
{
    struct edge_list list;
    size_t listed;

    list.edges = edge_file_read(path, &listed);
    list.edge_count = sort_distinct(list.edges, listed, sizeof *list.edges, by_target);
    if (list.edge_count < listed)
        warnx("note: ignored %zu repeated edge(s)", listed - list.edge_count);

    list.ids = resize_array(NULL, 2 * list.edge_count, sizeof *list.ids);
    for (size_t i = 0; i < list.edge_count; i++) {
        list.ids[2 * i] = list.edges[i].from;
        list.ids[2 * i + 1] = list.edges[i].to;
    }
    list.vertex_count = sort_distinct(list.ids, 2 * list.edge_count, sizeof *list.ids, by_id);
    for (struct pair *e = list.edges; e < list.edges + list.edge_count; e++)
        *e = (struct pair){ index_of(&list, e->from), index_of(&list, e->to) };
    return list;
}

void edge_list_free(struct edge_list *list)
{
    free(list->ids);
    free(list->edges);
}
