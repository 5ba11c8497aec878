/* The pool file, as docs/saving.md lays it out. A change here needs a new version. */
#pragma once

#include "base/bytes.h"
#include "base/util.h"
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

/* Live slots side by side. Start from all zeros. */
struct ump_stretch {
    uint32_t first, end;
    uint32_t word, bits; /* the next word, and what is left of the one before */
};

/*
 * Gives full words of the bitmap together, and the nodes of others one by one: copies of one size
 * are faster than fewer whose size cannot be predicted. No bit from `slots` on may be set.
 */
static inline bool ump_next_stretch(const uint32_t *live, uint32_t slots,
                                    struct ump_stretch *stretch)
{
    const size_t words = ump_ceil_div(slots, 32);

    while (!stretch->bits) {
        if (stretch->word == words)
            return false;
        if (live[stretch->word] == UINT32_MAX) {
            stretch->first = stretch->word * 32;
            while (stretch->word < words && live[stretch->word] == UINT32_MAX)
                stretch->word++;
            stretch->end = stretch->word * 32;
            return true;
        }
        stretch->bits = live[stretch->word++];
    }
    stretch->first = (stretch->word - 1) * 32 + (uint32_t)__builtin_ctz(stretch->bits);
    stretch->end = stretch->first + 1;
    stretch->bits &= stretch->bits - 1;
    return true;
}
