#include "tools/census.h"

#include <stdlib.h>

bool census_is_live(const struct census *census, uint32_t pool, ump_ref ref)
{
    return ref < census->archive->entries[pool].slots &&
           census->findings[pool].live[ref / 32] >> ref % 32 & 1;
}

static uint32_t live_below(const struct finding *pool, ump_ref ref)
{
    return pool->before[ref / 32] +
           (uint32_t)__builtin_popcount(pool->live[ref / 32] & ((1u << ref % 32) - 1));
}

static void *zeroed(size_t count, size_t size)
{
    return calloc(ump_max(count, 1), size);
}

static void list_fields(struct finding *pool, const struct ump_entry *entry, uint32_t index)
{
    if (entry->link != UMP_NO_LINK)
        pool->fields[pool->field_count++] =
            (struct field){ .role = "link", .link = { entry->link, 1, index } };
    if (entry->back_link != UMP_NO_LINK)
        pool->fields[pool->field_count++] =
            (struct field){ .role = "back link", .link = { entry->back_link, 1, index } };
    for (uint32_t i = 0; i < entry->links; i++)
        pool->fields[pool->field_count++] =
            (struct field){ .role = "declared link", .link = ump_entry_link(entry, i) };
}

static ump_status read_bitmap(struct census *census, uint32_t index)
{
    const struct ump_entry *entry = &census->archive->entries[index];
    struct finding *pool = &census->findings[index];
    const size_t words = ump_ceil_div(entry->slots, 32);

    if (entry->kind != UMP_KIND_POOL)
        return UMP_OK;
    pool->live = zeroed(words, sizeof *pool->live);
    pool->before = zeroed(words, sizeof *pool->before);
    pool->next = zeroed(entry->link == UMP_NO_LINK ? 0 : entry->count, sizeof *pool->next);
    pool->fields = zeroed(entry->links + (size_t)2, sizeof *pool->fields);
    if (!pool->live || !pool->before || !pool->next || !pool->fields)
        return ump_archive_no_memory(census->archive);
    list_fields(pool, entry, index);

    const ump_status status = ump_archive_read_bitmap(census->archive, entry, pool->live);

    for (size_t i = 1; i < words; i++)
        pool->before[i] = pool->before[i - 1] + (uint32_t)__builtin_popcount(pool->live[i - 1]);
    return status;
}

ump_status census_visit(const struct census *census, uint32_t pool,
                        void (*visit)(void *context, ump_ref ref, const char *node), void *context)
{
    struct ump_archive *archive = census->archive;
    const struct ump_entry *entry = &archive->entries[pool];
    /* The file does not vouch for the node size of an empty pool. */
    char *node = zeroed(entry->count ? entry->node_size : 0, 1);
    ump_status status = node ? UMP_OK : ump_archive_no_memory(archive);

    ump_archive_seek_body(archive, entry);
    for (struct ump_stretch stretch = { 0 };
         !status && ump_next_stretch(census->findings[pool].live, entry->slots, &stretch);)
        for (ump_ref ref = stretch.first;
             ref < stretch.end && !(status = ump_archive_read(archive, node, entry->node_size));
             ref++)
            visit(context, ref, node);
    free(node);
    return status;
}

/* `from` is UMP_NIL for a link that comes from outside the pool. Says if it leads to a node. */
static bool note(const struct census *census, struct spread *spread, uint32_t pool, ump_ref from,
                 ump_ref to)
{
    if (to == UMP_NIL || !census_is_live(census, pool, to)) {
        *(to == UMP_NIL ? &spread->nil : &spread->broken) += 1;
        return false;
    }

    const uint64_t slots = from < to ? to - from : from - to;

    spread->whole++;
    if (from == UMP_NIL)
        return true;
    if (slots == 1)
        spread->adjacent++;
    else if (slots * census->archive->entries[pool].node_size <= NEAR_BYTES)
        spread->near++;
    else
        spread->far++;
    return true;
}

struct pass {
    const struct census *census;
    uint32_t pool, visited;
};

static void note_node(void *context, ump_ref ref, const char *node)
{
    struct pass *pass = context;
    struct finding *pool = &pass->census->findings[pass->pool];

    if (pass->census->archive->entries[pass->pool].link != UMP_NO_LINK)
        pool->next[pass->visited++] = field_ref(&pool->fields[0], node, 0);
    for (struct field *field = pool->fields; field < pool->fields + pool->field_count; field++) {
        const uint32_t target = field->link.target;

        for (uint32_t i = 0; target != UMP_NO_ITEM && i < field->link.count; i++)
            note(pass->census, &field->spread, target, target == pass->pool ? ref : UMP_NIL,
                 field_ref(field, node, i));
    }
}

static ump_status read_nodes(struct census *census, uint32_t index)
{
    if (census->archive->entries[index].kind != UMP_KIND_POOL)
        return UMP_OK;
    return census_visit(census, index, note_node, &(struct pass){ census, index, 0 });
}

static void walk(const struct census *census, struct finding *lists, uint32_t pool, ump_ref head,
                 uint32_t *seen)
{
    const struct finding *nodes = &census->findings[pool];
    const bool linked = census->archive->entries[pool].link != UMP_NO_LINK;
    uint64_t length = 0;

    lists->empty += head == UMP_NIL;
    for (ump_ref from = UMP_NIL, ref = head; ref != UMP_NIL; length++) {
        if (!census_is_live(census, pool, ref) || seen[ref / 32] >> ref % 32 & 1) {
            lists->broken++;
            break;
        }
        note(census, &lists->spread, pool, from, ref);
        seen[ref / 32] |= 1u << ref % 32;
        from = ref;
        ref = linked ? nodes->next[live_below(nodes, ref)] : UMP_NIL;
    }
    lists->nodes += length;
    lists->longest = ump_max(lists->longest, length);
}

static ump_status read_lists(struct census *census, const struct ump_entry *entry,
                             struct finding *lists)
{
    struct ump_archive *archive = census->archive;
    uint32_t *seen = zeroed(archive->entries[entry->pool].bitmap.bytes, 1);
    ump_status status = seen ? UMP_OK : ump_archive_no_memory(archive);
    struct ump_list list;

    for (uint64_t i = 0; i < entry->count && !status; i++)
        if (!(status = ump_archive_read(archive, &list, sizeof list)))
            walk(census, lists, entry->pool, list.head, seen);
    free(seen);
    return status;
}

static ump_status read_array(struct census *census, uint32_t index)
{
    struct ump_archive *archive = census->archive;
    const struct ump_entry *entry = &archive->entries[index];
    struct finding *finding = &census->findings[index];
    ump_status status = UMP_OK;
    char data[4096];
    ump_ref ref;

    ump_archive_seek_body(archive, entry);
    if (entry->kind == UMP_KIND_LISTS)
        return read_lists(census, entry, finding);
    for (uint64_t i = 0; entry->kind == UMP_KIND_REFS && i < entry->count && !status; i++)
        if (!(status = ump_archive_read(archive, &ref, sizeof ref)))
            note(census, &finding->spread, entry->pool, UMP_NIL, ref);
    /* Plain data is read only for its checksum. */
    for (uint64_t i = 0; entry->kind == UMP_KIND_DATA && i < entry->count && !status;
         i += sizeof data)
        status = ump_archive_read(archive, data, ump_min(entry->count - i, sizeof data));
    return status;
}

ump_status census_take(struct census *census, struct ump_archive *archive)
{
    ump_status (*const stages[])(struct census *, uint32_t) = { read_bitmap, read_nodes,
                                                                read_array };

    *census = (struct census){ archive, zeroed(archive->count, sizeof *census->findings) };

    ump_status status = census->findings ? UMP_OK : ump_archive_no_memory(archive);

    for (size_t stage = 0; stage < UMP_COUNT(stages); stage++)
        for (uint32_t i = 0; i < archive->count && !status; i++)
            status = stages[stage](census, i);
    return status;
}

void census_release(struct census *census)
{
    for (uint32_t i = 0; census->findings && i < census->archive->count; i++) {
        free(census->findings[i].live);
        free(census->findings[i].before);
        free(census->findings[i].next);
        free(census->findings[i].fields);
    }
    free(census->findings);
}
