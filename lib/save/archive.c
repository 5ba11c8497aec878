/* Reads and validates a pool file. The umpool command compiles this file too. */
#include "save/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Gives a section the file's next bytes, if there are that many. */
static bool place(struct ump_section *section, uint64_t count, uint64_t unit, uint64_t checksum,
                  uint64_t *next, uint64_t end)
{
    if (count > (end - *next) / unit)
        return false;
    *section = (struct ump_section){ *next, count * unit, checksum };
    *next += section->bytes;
    return count || !checksum;
}

static bool refs_fit(uint64_t offset, uint64_t count, uint64_t node_size)
{
    return offset % sizeof(ump_ref) == 0 && node_size % sizeof(ump_ref) == 0 &&
           offset < node_size && count && count <= (node_size - offset) / sizeof(ump_ref);
}

static bool declared_links_fit(const struct ump_entry *entry)
{
    uint64_t end = 0;

    for (size_t i = 0; i < entry->links; i++) {
        const char *words = entry->link_words + i * UMP_LINK_WORDS * UMP_WORD;
        const uint64_t offset = ump_get_word(words, UMP_LINK_OFFSET);
        const uint64_t count = ump_get_word(words, UMP_LINK_COUNT);

        if (offset < end || !refs_fit(offset, count, entry->node_size) ||
            ump_get_word(words, UMP_LINK_TARGET) > UMP_NO_ITEM)
            return false;
        end = offset + count * sizeof(ump_ref);
        if ((entry->link >= offset && entry->link < end) ||
            (entry->back_link >= offset && entry->back_link < end))
            return false;
    }
    return true;
}

static bool layout_is_sound(const struct ump_entry *entry)
{
    if (entry->kind != UMP_KIND_POOL)
        return !(entry->node_size | entry->link | entry->back_link | entry->slots | entry->links);
    if (entry->link != UMP_NO_LINK && !refs_fit(entry->link, 1, entry->node_size))
        return false;
    if (entry->back_link != UMP_NO_LINK &&
        (entry->link == UMP_NO_LINK || entry->link == entry->back_link ||
         !refs_fit(entry->back_link, 1, entry->node_size)))
        return false;
    return entry->node_size && (entry->count ? entry->count < entry->slots : !entry->slots) &&
           declared_links_fit(entry);
}

/* Returns the size of the entry, or 0 if it is malformed or longer than `available`. */
static size_t take_entry(struct ump_entry *entry, const char *words, size_t available)
{
    uint32_t *const narrow[UMP_ENTRY_WORDS] = {
        [UMP_ENTRY_POOL] = &entry->pool,   [UMP_ENTRY_NODE_SIZE] = &entry->node_size,
        [UMP_ENTRY_LINK] = &entry->link,   [UMP_ENTRY_BACK_LINK] = &entry->back_link,
        [UMP_ENTRY_SLOTS] = &entry->slots, [UMP_ENTRY_LINKS] = &entry->links,
    };

    if (available < ump_entry_bytes(0, 0))
        return 0;
    for (size_t i = 0; i < UMP_ENTRY_WORDS; i++) {
        if (!narrow[i])
            continue;
        if (ump_get_word(words, i) > UINT32_MAX)
            return 0;
        *narrow[i] = (uint32_t)ump_get_word(words, i);
    }

    const uint64_t kind = ump_get_word(words, UMP_ENTRY_KIND);
    const uint64_t name_bytes = ump_get_word(words, UMP_ENTRY_NAME_BYTES);

    if (kind < UMP_KIND_POOL || kind > UMP_KIND_DATA || name_bytes > UMP_MOST_NAME_BYTES ||
        ump_entry_bytes(entry->links, name_bytes) > available)
        return 0;
    entry->kind = (enum ump_item_kind)kind;
    entry->count = ump_get_word(words, UMP_ENTRY_COUNT);
    entry->link_words = words + UMP_ENTRY_WORDS * UMP_WORD;
    entry->name = entry->link_words + (size_t)entry->links * UMP_LINK_WORDS * UMP_WORD;
    if (!ump_name_is_good(entry->name, name_bytes) || entry->name[name_bytes])
        return 0;
    return ump_entry_bytes(entry->links, name_bytes);
}

static bool place_sections(struct ump_entry *entry, const char *words, uint64_t *next, uint64_t end)
{
    return place(&entry->bitmap, ump_bitmap_bytes(entry->slots), 1,
                 ump_get_word(words, UMP_ENTRY_BITMAP_CHECKSUM), next, end) &&
           place(&entry->body, entry->count,
                 entry->kind == UMP_KIND_POOL ? entry->node_size : ump_kind_unit(entry->kind),
                 ump_get_word(words, UMP_ENTRY_CHECKSUM), next, end);
}

static bool is_pool(const struct ump_archive *archive, uint32_t index)
{
    return index < archive->count && archive->entries[index].kind == UMP_KIND_POOL;
}

static bool leads_into_pools(const struct ump_archive *archive, const struct ump_entry *entry)
{
    for (uint32_t i = 0; i < entry->links; i++) {
        const uint32_t target = ump_entry_link(entry, i).target;

        if (target != UMP_NO_ITEM && !is_pool(archive, target))
            return false;
    }
    return ump_kind_has_refs(entry->kind) ? is_pool(archive, entry->pool)
                                          : entry->pool == UMP_NO_ITEM;
}

/* Parses the `count` entries in archive->table, and checks them against each other and the file. */
static ump_status parse_table(struct ump_archive *archive, uint64_t bytes, uint64_t count)
{
    uint64_t next = UMP_HEAD_BYTES + bytes;
    size_t at = 0;

    if (count > ump_min(bytes / ump_entry_bytes(0, 0), UMP_NO_ITEM))
        return ump_archive_damaged(archive, "its table is too short for its items");
    archive->entries = calloc(ump_max(count, 1), sizeof *archive->entries);
    if (!archive->entries)
        return ump_archive_no_memory(archive);
    for (uint32_t i = 0; i < count; i++) {
        struct ump_entry *entry = &archive->entries[i];
        const char *words = archive->table + at;
        const size_t taken = take_entry(entry, words, bytes - at);

        if (!taken || (i && strcmp(entry[-1].name, entry->name) >= 0))
            return ump_archive_damaged(archive, "entry %" PRIu32 " of its table is malformed", i);
        if (!layout_is_sound(entry))
            return ump_archive_damaged(archive, "'%s' has an impossible layout", entry->name);
        if (!place_sections(entry, words, &next, archive->bytes))
            return ump_archive_damaged(archive, "'%s' does not fit in it", entry->name);
        at += taken;
    }
    if (at != bytes || next != archive->bytes)
        return ump_archive_damaged(archive, "its parts do not add up to its size");
    archive->count = (uint32_t)count;
    for (uint32_t i = 0; i < count; i++)
        if (!leads_into_pools(archive, &archive->entries[i]))
            return ump_archive_damaged(archive, "'%s' leads into something that is no pool",
                                       archive->entries[i].name);
    return UMP_OK;
}

struct ump_saved_link ump_entry_link(const struct ump_entry *entry, uint32_t index)
{
    const char *words = entry->link_words + (size_t)index * UMP_LINK_WORDS * UMP_WORD;

    return (struct ump_saved_link){ (uint32_t)ump_get_word(words, UMP_LINK_OFFSET),
                                    (uint32_t)ump_get_word(words, UMP_LINK_COUNT),
                                    (uint32_t)ump_get_word(words, UMP_LINK_TARGET) };
}

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct ump_entry *)entry)->name);
}

const struct ump_entry *ump_archive_find(const struct ump_archive *archive, const char *name)
{
    return bsearch(name, archive->entries, archive->count, sizeof *archive->entries, compare_name);
}

static ump_status cannot_read(struct ump_archive *archive)
{
    return ump_archive_fail(archive, UMP_ERR_IO, "%s", strerror(errno));
}

static ump_status fetch(struct ump_archive *archive, uint64_t offset, char *to, size_t bytes)
{
    if (archive->file < 0) {
        memcpy(to, archive->data + offset, bytes);
        return UMP_OK;
    }
    for (size_t done = 0; done < bytes;) {
        const ssize_t got = pread(archive->file, to + done, bytes - done, (off_t)(offset + done));

        if (got > 0)
            done += (size_t)got;
        else if (!got)
            return ump_archive_fail(archive, UMP_ERR_CORRUPT, "it shrank while it was being read");
        else if (errno != EINTR)
            return cannot_read(archive);
    }
    return UMP_OK;
}

static void seek(struct ump_archive *archive, const struct ump_entry *entry,
                 struct ump_section section)
{
    archive->entry = entry;
    archive->rest = section;
    archive->direct = false;
    archive->checksum = archive->taken = archive->held = 0;
}

void ump_archive_seek_body(struct ump_archive *archive, const struct ump_entry *entry)
{
    seek(archive, entry, entry->body);
}

static ump_status next_block(struct ump_archive *archive, char *to, size_t bytes)
{
    struct ump_section *rest = &archive->rest;
    const ump_status status = bytes ? fetch(archive, rest->offset, to, bytes)
                                    : ump_archive_damaged(archive, "a section ends too soon");

    if (status)
        return status;
    archive->checksum = ump_hash(to, bytes, archive->checksum);
    rest->offset += bytes;
    rest->bytes -= bytes;
    if (rest->bytes || archive->checksum == rest->checksum)
        return UMP_OK;
    if (!archive->entry)
        return ump_archive_damaged(archive, "the checksum of its table is wrong");
    return ump_archive_damaged(archive, "the checksum of '%s' is wrong", archive->entry->name);
}

ump_status ump_archive_read_slow(struct ump_archive *archive, char *to, size_t bytes)
{
    for (size_t part; bytes; to += part, bytes -= part) {
        if (archive->taken == archive->held) {
            part = ump_min(archive->rest.bytes, UMP_FILE_BLOCK);

            const bool direct = archive->direct && part <= bytes;
            const ump_status status = next_block(archive, direct ? to : archive->block, part);

            if (status)
                return status;
            if (direct)
                continue;
            archive->taken = 0;
            archive->held = part;
        }
        part = ump_min(bytes, archive->held - archive->taken);
        memcpy(to, archive->block + archive->taken, part);
        archive->taken += part;
    }
    return UMP_OK;
}

ump_status ump_archive_read_body(struct ump_archive *archive, const struct ump_entry *entry,
                                 void **body)
{
    *body = malloc(ump_max(entry->body.bytes, 1));
    if (!*body)
        return ump_archive_no_memory(archive);
    ump_archive_seek_body(archive, entry);
    return ump_archive_read(archive, *body, entry->body.bytes);
}

static bool bitmap_agrees(const struct ump_entry *entry, const uint32_t *live)
{
    const uint32_t last = entry->slots - 1;
    uint64_t count = 0;

    if (!entry->slots)
        return true;
    for (size_t word = 0; word <= last / 32; word++)
        count += (uint64_t)__builtin_popcount(live[word]);
    return count == entry->count && !(live[0] & 1) && live[last / 32] >> last % 32 == 1;
}

ump_status ump_archive_read_bitmap(struct ump_archive *archive, const struct ump_entry *entry,
                                   uint32_t *live)
{
    seek(archive, entry, entry->bitmap);

    ump_status status = ump_archive_read(archive, live, entry->bitmap.bytes);

    if (!status && !bitmap_agrees(entry, live))
        status = ump_archive_damaged(archive, "the bitmap of '%s' disagrees with its counts",
                                     entry->name);
    if (status)
        memset(live, 0, entry->bitmap.bytes);
    return status;
}

static ump_status check_head(struct ump_archive *archive, const char *head)
{
    const uint64_t version = ump_get_word(head, UMP_HEAD_VERSION);
    const uint64_t bytes = ump_get_word(head, UMP_HEAD_FILE_BYTES);

    if (memcmp(head, UMP_FILE_MAGIC, ump_min(archive->bytes, UMP_WORD)))
        return ump_archive_fail(archive, UMP_ERR_CORRUPT,
                                "it is not a file of pools, or its start is damaged");
    if (archive->bytes < UMP_HEAD_BYTES)
        return ump_archive_fail(archive, UMP_ERR_CORRUPT, "it is truncated within its header");
    /* Every version has this checksum, so damage is never taken for a later format. */
    if (ump_get_word(head, UMP_HEAD_CHECKSUM) != ump_hash(head, UMP_HEAD_BYTES - UMP_WORD, 0))
        return ump_archive_damaged(archive, "the checksum of its header is wrong");
    if (version != UMP_FILE_VERSION)
        return ump_archive_fail(archive, UMP_ERR_UNSUPPORTED,
                                "its format is version %" PRIu64
                                ", from a later release of umpool; this one reads version %d",
                                version, UMP_FILE_VERSION);
    if (archive->bytes < bytes)
        return ump_archive_fail(archive, UMP_ERR_CORRUPT,
                                "it is truncated: it has %" PRIu64 " of its %" PRIu64 " bytes",
                                archive->bytes, bytes);
    if (archive->bytes > bytes)
        return ump_archive_damaged(archive, "it is longer than its header says");
    if (ump_get_word(head, UMP_HEAD_TABLE_BYTES) > bytes - UMP_HEAD_BYTES)
        return ump_archive_damaged(archive, "its table does not fit in it");
    return UMP_OK;
}

static ump_status read_start(struct ump_archive *archive)
{
    char head[UMP_HEAD_BYTES] = "";

    if (!UMP_HOST_FITS_FILES)
        return ump_archive_fail(archive, UMP_ERR_UNSUPPORTED, "this machine is not little-endian");
    if (!archive->bytes)
        return ump_archive_fail(archive, UMP_ERR_CORRUPT, "it is empty");

    ump_status status = fetch(archive, 0, head, ump_min(archive->bytes, sizeof head));

    if (status || (status = check_head(archive, head)))
        return status;

    const struct ump_section table = { sizeof head, ump_get_word(head, UMP_HEAD_TABLE_BYTES),
                                       ump_get_word(head, UMP_HEAD_TABLE_CHECKSUM) };

    archive->block = malloc(ump_min(archive->bytes, UMP_FILE_BLOCK));
    archive->table = malloc(ump_max(table.bytes, 1));
    if (!archive->block || !archive->table)
        return ump_archive_no_memory(archive);
    seek(archive, NULL, table);
    status = ump_archive_read(archive, archive->table, table.bytes);
    return status ? status : parse_table(archive, table.bytes, ump_get_word(head, UMP_HEAD_ITEMS));
}

ump_status ump_archive_open(struct ump_archive *archive, const char *path)
{
    struct stat about;

    /* Opening a pipe would otherwise wait for its writer. */
    *archive = (struct ump_archive){ .file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
    if (archive->file < 0 || fstat(archive->file, &about))
        return cannot_read(archive);
    if (!S_ISREG(about.st_mode))
        return ump_archive_fail(archive, UMP_ERR_IO, "it is not a regular file");
    archive->bytes = (uint64_t)about.st_size;
    return read_start(archive);
}

ump_status ump_archive_open_memory(struct ump_archive *archive, const void *data, size_t bytes)
{
    *archive = (struct ump_archive){ .file = -1, .data = data, .bytes = bytes };
    return read_start(archive);
}

void ump_archive_close(struct ump_archive *archive)
{
    if (archive->file >= 0)
        close(archive->file);
    free(archive->table);
    free(archive->entries);
    free(archive->block);
}
