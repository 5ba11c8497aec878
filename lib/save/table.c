#include "save/table.h"

#include <inttypes.h>
#include <stdlib.h>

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

/* Returns the bytes that the entry takes of `room`, or 0 if its words or its name are bad. */
static size_t take_entry(struct ump_entry *entry, const char *words, size_t room)
{
    uint32_t *const narrow[UMP_ENTRY_WORDS] = {
        [UMP_ENTRY_POOL] = &entry->pool,   [UMP_ENTRY_NODE_SIZE] = &entry->node_size,
        [UMP_ENTRY_LINK] = &entry->link,   [UMP_ENTRY_BACK_LINK] = &entry->back_link,
        [UMP_ENTRY_SLOTS] = &entry->slots, [UMP_ENTRY_LINKS] = &entry->links,
    };

    if (room < ump_entry_bytes(0, 0))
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
        ump_entry_bytes(entry->links, name_bytes) > room)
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

ump_status ump_table_parse(struct ump_archive *archive, uint64_t bytes, uint64_t count)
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
