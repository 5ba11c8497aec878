/* Fills empty pools and arrays from a pool file. All that can be checked first is checked first. */
#include "pool/pool.h"
#include "save/archive.h"
#include "save/items.h"
#include <inttypes.h>
#include <stdlib.h>
#include <umpool/compact.h>

/* What the caller wants of an entry. */
struct wanted {
    const struct ump_item *item; /* or NULL */
    void *body;                  /* of an array, until all has been read */
    bool filled;                 /* its pool may have nodes from the file */
};

struct loader {
    struct ump_items items;
    struct ump_archive archive;
    struct wanted *wanted; /* by entry */
};

#define MISMATCH(...) ump_archive_fail(&loader->archive, UMP_ERR_MISMATCH, __VA_ARGS__)

typedef ump_status (*stage)(struct loader *loader, const struct ump_entry *entry,
                            struct wanted *wanted);

/* NULL for UMP_NO_ITEM, and for a pool that is not wanted. */
static struct ump_pool *pool_for(const struct loader *loader, uint32_t entry)
{
    const struct ump_item *item = entry == UMP_NO_ITEM ? NULL : loader->wanted[entry].item;

    return item ? item->pool : NULL;
}

static struct ump_link link_for(const struct loader *loader, const struct ump_entry *entry,
                                struct ump_pool *holder, uint32_t index)
{
    const struct ump_saved_link saved = ump_entry_link(entry, index);

    return (struct ump_link){ .holder = holder,
                              .target = pool_for(loader, saved.target),
                              .offset = saved.offset,
                              .count = saved.count };
}

struct place {
    char text[24];
};

static struct place place_of(uint32_t link)
{
    struct place place = { "absent" };

    if (link != UMP_NO_LINK)
        snprintf(place.text, sizeof place.text, "at offset %" PRIu32, link);
    return place;
}

static ump_status compare_link(struct loader *loader, const char *name, const char *what,
                               uint32_t saved, uint32_t here)
{
    if (saved == here)
        return UMP_OK;
    return MISMATCH("the %s of '%s' is %s in the file, but %s here", what, name,
                    place_of(saved).text, place_of(here).text);
}

static ump_status compare_pool(struct loader *loader, const struct ump_entry *entry,
                               struct ump_pool *pool)
{
    const struct ump_pool_head_ *head = &pool->head;

    if (entry->node_size != head->stride)
        return MISMATCH("the nodes of '%s' have %" PRIu32 " bytes in the file, but %" PRIu32
                        " here",
                        entry->name, entry->node_size, head->stride);

    ump_status status = compare_link(loader, entry->name, "link", entry->link, head->link);

    if (status || (status = compare_link(loader, entry->name, "back link", entry->back_link,
                                         head->back_link)))
        return status;
    for (uint32_t i = 0; i < entry->links; i++) {
        const struct ump_link link = link_for(loader, entry, pool, i);

        if (link.target && ump_link_clashes(&link))
            return MISMATCH("the link of '%s' at offset %" PRIu32 " is declared otherwise here",
                            entry->name, link.offset);
    }
    if (entry->slots > pool->slots.max_nodes + (size_t)1)
        return ump_archive_fail(&loader->archive, UMP_ERR_FULL,
                                "'%s' has refs up to %" PRIu32
                                ", but its pool has room for %" PRIu32
                                " nodes; set max_nodes in its config",
                                entry->name, entry->slots - 1, pool->slots.max_nodes);
    return UMP_OK;
}

static ump_status compare(struct loader *loader, const struct ump_entry *entry,
                          struct wanted *wanted)
{
    const struct ump_item *item = wanted->item;

    if (item->kind == UMP_KIND_POOL)
        return compare_pool(loader, entry, item->pool);
    if (entry->count != item->count)
        return MISMATCH(
            "'%s' has %" PRIu64 " %s in the file, but %zu here", item->name, entry->count,
            item->kind == UMP_KIND_DATA ? "bytes" : ump_kind_name(item->kind), item->count);
    if (ump_kind_has_refs(item->kind) && pool_for(loader, entry->pool) != item->pool)
        return MISMATCH("'%.200s' leads into '%.200s' in the file, but into another pool here",
                        item->name, loader->archive.entries[entry->pool].name);
    return UMP_OK;
}

static ump_status check_empty(struct loader *loader, const struct ump_entry *entry,
                              struct wanted *wanted)
{
    if (entry->kind != UMP_KIND_POOL)
        return UMP_OK;

    struct ump_pool *pool = wanted->item->pool;
    const ump_status status = ump_open_slots(pool, UMP_READ);

    if (status || !ump_slots_used(&pool->slots))
        return status;
    return ump_archive_fail(&loader->archive, UMP_ERR_INVALID,
                            "the pool for '%s' has nodes; to drop them, call ump_pool_reset",
                            entry->name);
}

static ump_status read_nodes(struct ump_archive *archive, const struct ump_entry *entry,
                             struct ump_pool *pool)
{
    const struct ump_view view = ump_pool_view(pool, entry->slots);
    ump_status status = ump_archive_read_bitmap(archive, entry, view.live);

    if (status)
        return status;
    ump_slots_adopt(&pool->slots, view.slots);
    ump_archive_seek_body(archive, entry);
    /* A system call may not be able to fault managed pages in. */
    archive->direct = ump_buffer_takes_system_calls(&pool->nodes);
    for (struct ump_stretch stretch = { 0 };
         !status && ump_next_stretch(view.live, view.slots, &stretch);)
        status = ump_archive_read(archive, ump_view_at(view, stretch.first),
                                  (size_t)(stretch.end - stretch.first) * view.stride);
    return status;
}

static ump_status read_item(struct loader *loader, const struct ump_entry *entry,
                            struct wanted *wanted)
{
    if (entry->kind != UMP_KIND_POOL)
        return ump_archive_read_body(&loader->archive, entry, &wanted->body);

    /* The reset saves fetching dead nodes, and opens the bitmap for writing. */
    struct ump_pool *pool = wanted->item->pool;
    ump_status status = ump_pool_reset(pool);

    if (status || (status = ump_pool_lend(pool, UMP_READ_WRITE, ump_whole(&pool->nodes))))
        return status;
    wanted->filled = true;
    pthread_mutex_lock(&pool->memory.lock);
    ump_sanitizer_hide(pool);
    status = read_nodes(&loader->archive, entry, pool);
    pthread_mutex_unlock(&pool->memory.lock);
    return status;
}

static ump_status declare_links(struct loader *loader, const struct ump_entry *entry,
                                struct wanted *wanted)
{
    ump_status status = UMP_OK;

    for (uint32_t i = 0; i < entry->links && !status; i++) {
        const struct ump_link link = link_for(loader, entry, wanted->item->pool, i);

        if (link.target)
            status = ump_pool_add_link(link.holder, link.offset, link.count, link.target);
    }
    return status;
}

static ump_status hand_over(struct loader *loader, const struct ump_entry *entry,
                            struct wanted *wanted)
{
    (void)loader;
    if (wanted->body && entry->body.bytes)
        memcpy(wanted->item->data, wanted->body, entry->body.bytes);
    return UMP_OK;
}

static ump_status match_names(struct loader *loader)
{
    const struct ump_archive *archive = &loader->archive;

    loader->wanted = calloc(ump_max(archive->count, 1), sizeof *loader->wanted);
    if (!loader->wanted)
        return ump_archive_no_memory(&loader->archive);
    for (uint32_t i = 0; i < loader->items.count; i++) {
        const struct ump_item *item = &loader->items.item[i];
        const struct ump_entry *entry = ump_archive_find(archive, item->name);

        if (!entry)
            return MISMATCH("it has no item '%s'; 'umpool inspect' lists those that it has",
                            item->name);
        if (entry->kind != item->kind)
            return MISMATCH("the kind of '%s' is %s in the file, but %s here", item->name,
                            ump_kind_name(entry->kind), ump_kind_name(item->kind));
        loader->wanted[entry - archive->entries].item = item;
    }
    return UMP_OK;
}

static ump_status run_stages(struct loader *loader)
{
    static const stage stages[] = { compare, check_empty, read_item, declare_links, hand_over };
    const struct ump_archive *archive = &loader->archive;
    ump_status status = match_names(loader);

    for (size_t s = 0; s < UMP_COUNT(stages); s++)
        for (uint32_t i = 0; i < archive->count && !status; i++)
            if (loader->wanted[i].item)
                status = stages[s](loader, &archive->entries[i], &loader->wanted[i]);
    for (uint32_t i = 0; loader->wanted && i < archive->count; i++) {
        if (status && loader->wanted[i].filled)
            ump_pool_reset(loader->wanted[i].item->pool);
        free(loader->wanted[i].body);
    }
    free(loader->wanted);
    return status;
}

static ump_status load(struct loader *loader, const char *path)
{
    ump_status status = ump_archive_open(&loader->archive, path);

    if (!status)
        status = run_stages(loader);
    ump_archive_close(&loader->archive);
    /* A pool that failed has said so itself. */
    if (status && *loader->archive.why)
        return ump_fail(status, "cannot load the pool file '%s': %s", path, loader->archive.why);
    return status;
}

ump_status ump_load(const char *path, const struct ump_item *items, size_t count)
{
    struct loader loader = { 0 };

    if (!path || !items)
        return ump_null_argument();

    ump_status status = ump_items_take(&loader.items, __func__, items, count);

    if (!status)
        status = load(&loader, path);
    ump_items_release(&loader.items);
    return status;
}
