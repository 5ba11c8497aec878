/* The pool file, as docs/saving.md lays it out. A change here needs a new version. */
#pragma once

#include "platform/util.h"
#include "platform/words.h"
#include <umpool/save.h>

#define UMP_FILE_MAGIC "UMPOOLSV"
#define UMP_FILE_VERSION 1
#define UMP_MOST_NAME_BYTES 255

/* A section is hashed a block at a time, while that block is in the cache. */
#define UMP_FILE_BLOCK (256 * UMP_KIB)

/* In place of an item's index. */
#define UMP_NO_ITEM UINT32_MAX

/* Nodes, bitmaps and refs are stored as they lie in memory. */
#define UMP_HOST_FITS_FILES (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

enum ump_head_word {
    UMP_HEAD_MAGIC,
    UMP_HEAD_VERSION,
    UMP_HEAD_FILE_BYTES,
    UMP_HEAD_ITEMS,
    UMP_HEAD_TABLE_BYTES,
    UMP_HEAD_TABLE_CHECKSUM,
    UMP_HEAD_CHECKSUM,
    UMP_HEAD_WORDS
};

#define UMP_HEAD_BYTES (UMP_HEAD_WORDS * UMP_WORD)

/* An entry of the table is these words, then its declared links, then its name. */
enum ump_entry_word {
    UMP_ENTRY_KIND,
    UMP_ENTRY_NAME_BYTES,
    UMP_ENTRY_COUNT,
    UMP_ENTRY_CHECKSUM,
    UMP_ENTRY_POOL,
    UMP_ENTRY_NODE_SIZE,
    UMP_ENTRY_LINK,
    UMP_ENTRY_BACK_LINK,
    UMP_ENTRY_SLOTS,
    UMP_ENTRY_BITMAP_CHECKSUM,
    UMP_ENTRY_LINKS,
    UMP_ENTRY_WORDS
};

enum ump_link_word {
    UMP_LINK_OFFSET,
    UMP_LINK_COUNT,
    UMP_LINK_TARGET,
    UMP_LINK_WORDS
};

/* The name ends with at least one zero. */
static inline size_t ump_entry_bytes(size_t links, size_t name_bytes)
{
    return (UMP_ENTRY_WORDS + links * UMP_LINK_WORDS + name_bytes / UMP_WORD + 1) * UMP_WORD;
}

/* The bytes of one element, for every kind but a pool. */
static inline size_t ump_kind_unit(enum ump_item_kind kind)
{
    return kind == UMP_KIND_LISTS  ? sizeof(struct ump_list)
           : kind == UMP_KIND_REFS ? sizeof(ump_ref)
                                   : 1;
}

static inline const char *ump_kind_name(enum ump_item_kind kind)
{
    static const char *const names[] = { "pool", "lists", "refs", "data" };

    return names[kind - UMP_KIND_POOL];
}

static inline bool ump_kind_has_refs(enum ump_item_kind kind)
{
    return kind == UMP_KIND_LISTS || kind == UMP_KIND_REFS;
}

static inline size_t ump_bitmap_bytes(uint32_t slots)
{
    return ump_ceil_div(slots, 32) * sizeof(uint32_t);
}

/* Names are printed, so none may drive a terminal. */
static inline bool ump_name_is_good(const char *name, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if ((unsigned char)name[i] < ' ' || name[i] == '\x7f')
            return false;
    return bytes && bytes <= UMP_MOST_NAME_BYTES;
}

/* The first slot from `from` on whose bit, once flipped by `flip`, is set; or `slots`. */
static inline uint32_t ump_find_slot(const uint32_t *live, uint32_t slots, uint32_t from,
                                     uint32_t flip)
{
    for (size_t slot = from; slot < slots; slot = (slot | 31) + 1) {
        const uint32_t bits = (live[slot / 32] ^ flip) >> slot % 32;

        if (bits)
            return (uint32_t)ump_min(slot + (size_t)__builtin_ctz(bits), slots);
    }
    return slots;
}

/* Live slots side by side. Start from all zeros. */
struct ump_stretch {
    uint32_t first, end;
};

static inline bool ump_next_stretch(const uint32_t *live, uint32_t slots,
                                    struct ump_stretch *stretch)
{
    stretch->first = ump_find_slot(live, slots, stretch->end, 0);
    stretch->end = ump_find_slot(live, slots, stretch->first, UINT32_MAX);
    return stretch->first < slots;
}
