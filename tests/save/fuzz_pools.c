/* The input is a pool file. It is opened as it is, then sealed, inspected, loaded and used. */
#include "tests/support/fuzz/target.h"

#include "base/bytes.h"
#include "tools/inspect.h"
#include "tools/output.h"
#include <stdlib.h>

#define MOST_BYTES 8192
#define MOST_ITEMS 16

static uint64_t checksum(const char *data, size_t bytes)
{
    return bytes ? ump_hash(data, bytes, 0) : 0;
}

/* Takes the next `count` units of the file, if there is room for them. */
static void seal_section(char *word, const char *file, size_t *next, uint64_t count, uint64_t unit)
{
    if (!unit || count > (MOST_BYTES - *next) / unit)
        return;
    ump_put_word(word, 0, checksum(file + *next, count * unit));
    *next += count * unit;
}

/* Returns the size that the file should have. */
static size_t seal_entries(char *file, size_t table_end)
{
    size_t next = table_end;

    for (size_t at = UMP_HEAD_BYTES; at + ump_entry_bytes(0, 0) <= table_end;) {
        char *entry = file + at;
        const enum ump_item_kind kind = (enum ump_item_kind)ump_get_word(entry, UMP_ENTRY_KIND);

        seal_section(entry + UMP_ENTRY_BITMAP_CHECKSUM * UMP_WORD, file, &next,
                     ump_bitmap_bytes((uint32_t)ump_get_word(entry, UMP_ENTRY_SLOTS)), 1);
        seal_section(entry + UMP_ENTRY_CHECKSUM * UMP_WORD, file, &next,
                     ump_get_word(entry, UMP_ENTRY_COUNT),
                     kind == UMP_KIND_POOL ? ump_get_word(entry, UMP_ENTRY_NODE_SIZE)
                                           : ump_kind_unit(kind));
        at += ump_entry_bytes((uint32_t)ump_get_word(entry, UMP_ENTRY_LINKS),
                              (uint32_t)ump_get_word(entry, UMP_ENTRY_NAME_BYTES));
    }
    return next;
}

/* Mends the size and the checksums, which would stop nearly every mutation at the door. */
static size_t seal(char *file, size_t size)
{
    const uint64_t table_bytes = ump_get_word(file, UMP_HEAD_TABLE_BYTES);

    if (table_bytes <= MOST_BYTES - UMP_HEAD_BYTES) {
        size = seal_entries(file, UMP_HEAD_BYTES + table_bytes);
        ump_put_word(file, UMP_HEAD_TABLE_CHECKSUM, checksum(file + UMP_HEAD_BYTES, table_bytes));
    }
    ump_put_word(file, UMP_HEAD_FILE_BYTES, size);
    ump_put_word(file, UMP_HEAD_CHECKSUM, checksum(file, UMP_HEAD_BYTES - UMP_WORD));
    return size;
}

static ump_status inspect(struct ump_archive *archive)
{
    FILE *const before = stdout;
    struct census census;
    const ump_status status = census_take(&census, archive);

    stdout = fopen("/dev/null", "w");
    insist(stdout);
    json_out = (struct ump_json){ .file = stdout };
    if (!status) {
        inspect_print(&census);
        inspect_write_json(&census, "input");

        const ump_status drawn = inspect_draw(&census, UMP_NO_ITEM);

        insist(drawn == UMP_OK || drawn == UMP_ERR_UNSUPPORTED);
    }
    fclose(stdout);
    stdout = before;
    census_release(&census);
    return status;
}

/* False if a pool has a layout that no config can have. */
static bool make_items(const struct ump_archive *archive, struct ump_item *items)
{
    bool made = true;

    for (uint32_t i = 0; i < archive->count; i++) {
        const struct ump_entry *entry = &archive->entries[i];
        struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(char);

        items[i] = (struct ump_item){ entry->name, entry->kind, NULL, NULL, 0 };
        if (entry->kind != UMP_KIND_POOL) {
            items[i].data = calloc(1, entry->body.bytes + 1);
            items[i].count = entry->count;
            continue;
        }
        config.node_size = entry->node_size;
        config.node_align = entry->node_size % sizeof(ump_ref) ? 1 : sizeof(ump_ref);
        config.link = entry->link;
        config.back_link = entry->back_link;
        config.max_nodes = entry->slots + (uint64_t)1;
        config.backend = "host";
        made &= ump_pool_create(&config, &items[i].pool) == UMP_OK;
    }
    for (uint32_t i = 0; i < archive->count; i++)
        if (ump_kind_has_refs(items[i].kind))
            items[i].pool = items[archive->entries[i].pool].pool;
    return made;
}

/* Links come from the file, and may hold anything. */
static void use(const struct ump_item *item)
{
    struct ump_order *order;
    ump_status status = UMP_OK;

    if (item->kind == UMP_KIND_POOL) {
        insist(ump_alloc(item->pool) != UMP_NIL);
    } else if (item->kind == UMP_KIND_LISTS) {
        status = ump_order_create(UMP_LISTS(item->pool, item->data, item->count), &order);
        if (!status)
            status = ump_order_compact(order, NULL);
        ump_order_destroy(order);
    }
    insist(status == UMP_OK || status == UMP_ERR_CORRUPT || status == UMP_ERR_INVALID);
}

static void load(const struct ump_archive *archive, ump_status expected)
{
    struct ump_item items[MOST_ITEMS];
    uint64_t nodes;

    if (make_items(archive, items)) {
        insist(ump_load(scratch_file(archive->data, archive->bytes), items, archive->count) ==
               expected);
        for (uint32_t i = 0; i < archive->count; i++)
            insist(items[i].kind != UMP_KIND_POOL ||
                   (ump_pool_count(items[i].pool, &nodes) == UMP_OK &&
                    nodes == (expected ? 0 : archive->entries[i].count)));
        for (uint32_t i = 0; !expected && i < archive->count; i++)
            use(&items[i]);
    }
    for (uint32_t i = 0; i < archive->count; i++) {
        insist(items[i].kind != UMP_KIND_POOL || ump_pool_destroy(items[i].pool) == UMP_OK);
        free(items[i].data);
    }
}

static void read_file(const void *data, size_t size)
{
    struct ump_archive archive;
    ump_status status = ump_archive_open_memory(&archive, data, size);

    if (!status) {
        status = inspect(&archive);
        if (archive.count && archive.count <= MOST_ITEMS)
            load(&archive, status);
    }
    if (status) {
        insist(status == UMP_ERR_CORRUPT || status == UMP_ERR_UNSUPPORTED);
        insist_on_plain(archive.why);
    }
    ump_archive_close(&archive);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char file[MOST_BYTES] = "";

    hear_messages();
    read_file(data, size);
    size = ump_min(size, sizeof file);
    memcpy(file, data, size);
    size = seal(file, size);
    read_file(file, size);
    return 0;
}
