/* Writes a pool file: the sections first, then the table that holds their checksums. */
#include "base/bytes.h"
#include "base/file.h"
#include "pool/pool.h"
#include "save/items.h"
#include <errno.h>
#include <stdlib.h>

#define WHAT "pool file"

/* The disk takes this much while the next is copied and hashed. */
#define HASTEN_BYTES (16 * UMP_MIB)

struct links {
    struct ump_link *link;
    size_t count;
};

struct writer {
    struct ump_items items;
    struct links *links; /* by item */
    char *table;
    size_t table_bytes;

    struct ump_atomic_file draft;
    ump_status status; /* after a failure, nothing more is written */
    uint64_t offset, checksum;
    char *block;
    size_t held;
};

static void write_block(struct writer *writer)
{
    if (writer->held && !writer->status) {
        writer->checksum = ump_hash(writer->block, writer->held, writer->checksum);
        writer->status =
            ump_atomic_file_write_at(&writer->draft, writer->offset, writer->block, writer->held);
        writer->offset += writer->held;
        if (!writer->status && writer->offset % HASTEN_BYTES < writer->held)
            ump_atomic_file_start_writeback(&writer->draft);
    }
    writer->held = 0;
}

/* What is hashed and written is a copy, so the checksum holds even if the source is changing. */
static inline void put(struct writer *writer, const void *data, size_t bytes)
{
    for (size_t done = 0, part; done < bytes && !writer->status; done += part) {
        part = ump_min(bytes - done, UMP_FILE_BLOCK - writer->held);
        memcpy(writer->block + writer->held, (const char *)data + done, part);
        writer->held += part;
        if (writer->held == UMP_FILE_BLOCK)
            write_block(writer);
    }
}

/* Returns the section's checksum. */
static uint64_t end_section(struct writer *writer)
{
    write_block(writer);

    const uint64_t checksum = writer->checksum;

    writer->checksum = 0;
    return checksum;
}

static void put_nodes(struct writer *writer, struct ump_pool *pool, char *entry)
{
    const struct ump_view view = ump_pool_view(pool, ump_slots_used(&pool->slots));
    uint64_t count = 0;

    put(writer, view.live, ump_bitmap_bytes(view.slots));
    ump_put_word(entry, UMP_ENTRY_BITMAP_CHECKSUM, end_section(writer));
    for (struct ump_stretch stretch = { 0 };
         !writer->status && ump_next_stretch(view.live, view.slots, &stretch);) {
        const size_t nodes = stretch.end - stretch.first;

        put(writer, ump_view_at(view, stretch.first), nodes * view.stride);
        count += nodes;
    }
    ump_put_word(entry, UMP_ENTRY_COUNT, count);
    ump_put_word(entry, UMP_ENTRY_NODE_SIZE, view.stride);
    ump_put_word(entry, UMP_ENTRY_LINK, view.link);
    ump_put_word(entry, UMP_ENTRY_BACK_LINK, view.back_link);
    ump_put_word(entry, UMP_ENTRY_SLOTS, view.slots);
}

static void put_pool(struct writer *writer, struct ump_pool *pool, char *entry)
{
    pthread_mutex_lock(&pool->memory.lock);
    ump_sanitizer_hide(pool);

    ump_status status = ump_set_admit(&pool->memory, UMP_READ);

    if (status || (status = ump_acquire_slots(pool, UMP_READ)) ||
        (status = ump_buffer_acquire_host(&pool->nodes, UMP_READ, ump_whole(&pool->nodes))))
        writer->status = status;
    else
        put_nodes(writer, pool, entry);
    pthread_mutex_unlock(&pool->memory.lock);
}

/* Returns the next entry. */
static char *put_item(struct writer *writer, uint32_t index, char *entry)
{
    const struct ump_item *item = &writer->items.item[index];
    const struct links *links = &writer->links[index];
    const size_t name_bytes = strlen(item->name);
    char *rest = entry + UMP_ENTRY_WORDS * UMP_WORD;

    if (item->kind == UMP_KIND_POOL) {
        put_pool(writer, item->pool, entry);
    } else {
        put(writer, item->data, item->count * ump_kind_unit(item->kind));
        ump_put_word(entry, UMP_ENTRY_COUNT, item->count);
    }
    ump_put_word(entry, UMP_ENTRY_CHECKSUM, end_section(writer));
    ump_put_word(entry, UMP_ENTRY_KIND, item->kind);
    ump_put_word(entry, UMP_ENTRY_NAME_BYTES, name_bytes);
    ump_put_word(entry, UMP_ENTRY_POOL,
                 ump_kind_has_refs(item->kind) ? ump_items_find(&writer->items, item->pool)
                                               : UMP_NO_ITEM);
    ump_put_word(entry, UMP_ENTRY_LINKS, links->count);
    for (size_t i = 0; i < links->count; i++, rest += UMP_LINK_WORDS * UMP_WORD) {
        ump_put_word(rest, UMP_LINK_OFFSET, links->link[i].offset);
        ump_put_word(rest, UMP_LINK_COUNT, links->link[i].count);
        ump_put_word(rest, UMP_LINK_TARGET, ump_items_find(&writer->items, links->link[i].target));
    }
    memcpy(rest, item->name, name_bytes + 1);
    return entry + ump_entry_bytes(links->count, name_bytes);
}

static void put_start(struct writer *writer)
{
    char head[UMP_HEAD_BYTES] = UMP_FILE_MAGIC;

    ump_put_word(head, UMP_HEAD_VERSION, UMP_FILE_VERSION);
    ump_put_word(head, UMP_HEAD_FILE_BYTES, writer->offset);
    ump_put_word(head, UMP_HEAD_ITEMS, writer->items.count);
    ump_put_word(head, UMP_HEAD_TABLE_BYTES, writer->table_bytes);
    writer->offset = sizeof head;
    put(writer, writer->table, writer->table_bytes);
    ump_put_word(head, UMP_HEAD_TABLE_CHECKSUM, end_section(writer));
    ump_put_word(head, UMP_HEAD_CHECKSUM, ump_hash(head, sizeof head - UMP_WORD, 0));
    if (!writer->status)
        writer->status = ump_atomic_file_write_at(&writer->draft, 0, head, sizeof head);
}

static int compare_offsets(const void *a, const void *b)
{
    const struct ump_link *left = a, *right = b;

    return (left->offset > right->offset) - (left->offset < right->offset);
}

/* False if memory runs out. */
static bool prepare(struct writer *writer)
{
    writer->links = calloc(writer->items.count, sizeof *writer->links);
    if (!writer->links)
        return false;
    for (uint32_t i = 0; i < writer->items.count; i++) {
        const struct ump_item *item = &writer->items.item[i];
        struct links *links = &writer->links[i];

        if (item->kind == UMP_KIND_POOL) {
            links->link = ump_links_from(item->pool, &links->count);
            if (!links->link)
                return false;
            qsort(links->link, links->count, sizeof *links->link, compare_offsets);
        }
        writer->table_bytes += ump_entry_bytes(links->count, strlen(item->name));
    }
    writer->table = calloc(writer->table_bytes, 1);
    writer->block = malloc(UMP_FILE_BLOCK);
    return writer->table && writer->block;
}

static ump_status write_file(struct writer *writer, const char *path)
{
    if (!UMP_HOST_FITS_FILES)
        return ump_fail(UMP_ERR_UNSUPPORTED, "ump_save: this machine is not little-endian");
    if (!prepare(writer))
        return ump_cannot_write(WHAT, path, ENOMEM);

    char *entry = writer->table;

    writer->status = ump_atomic_file_open(&writer->draft, WHAT, path);
    writer->offset = UMP_HEAD_BYTES + writer->table_bytes;
    for (uint32_t i = 0; i < writer->items.count && !writer->status; i++)
        entry = put_item(writer, i, entry);
    put_start(writer);
    return writer->status ? writer->status : ump_atomic_file_commit(&writer->draft);
}

ump_status ump_save(const char *path, const struct ump_item *items, size_t count)
{
    struct writer writer = { 0 };

    if (!path || !items)
        return ump_null_argument();

    ump_status status = ump_items_take(&writer.items, __func__, items, count);

    if (!status)
        status = write_file(&writer, path);
    ump_atomic_file_discard(&writer.draft);
    for (uint32_t i = 0; writer.links && i < writer.items.count; i++)
        free(writer.links[i].link);
    free(writer.links);
    free(writer.table);
    free(writer.block);
    ump_items_release(&writer.items);
    return status;
}
