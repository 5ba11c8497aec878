/*
 * Saving pools, with the lists, refs and plain data that go with them, to one file. They come back
 * on any back end with the same refs. One array of items serves both calls.
 */
#ifndef UMPOOL_SAVE_H
#define UMPOOL_SAVE_H

#include <umpool/pool.h>

UMP_BEGIN_C_

enum ump_item_kind {
    UMP_KIND_POOL = 1,
    UMP_KIND_LISTS,
    UMP_KIND_REFS,
    UMP_KIND_DATA
};

/** One thing in a file. Initialise it with a macro below. */
struct ump_item {
    const char *name; /**< its own: 1 to 255 bytes, with no control character */
    enum ump_item_kind kind;
    struct ump_pool *pool;
    void *data;
    size_t count; /**< of lists, refs or bytes */
};

/* clang-format off */
#define UMP_ITEM_POOL(name, pool) { name, UMP_KIND_POOL, pool, NULL, 0 }

/** Arrays of struct ump_list and of ump_ref. Their pool must be among the items. */
#define UMP_ITEM_LISTS(name, pool, array, count) \
    { name, UMP_KIND_LISTS, pool, (void *)(array), (size_t)(count) + UMP_MUST_BE_REF_((array)->tail) }
#define UMP_ITEM_REFS(name, pool, array, count) \
    { name, UMP_KIND_REFS, pool, (void *)(array), (size_t)(count) + UMP_MUST_BE_REF_(*(array)) }
#define UMP_ITEM_LIST(name, pool, list) UMP_ITEM_LISTS(name, pool, list, 1)

/** Any bytes, such as the step that a simulation has reached. */
#define UMP_ITEM_DATA(name, data, bytes) { name, UMP_KIND_DATA, NULL, (void *)(data), (size_t)(bytes) }
/* clang-format on */

/**
 * Writes the items to `path`, after the pools' queued work, and waits for the disk. The file is
 * replaced whole or not at all. No other thread may be changing an item.
 */
UMP_API ump_status ump_save(const char *path, const struct ump_item *items, size_t count);

/**
 * Fills each item from the one of its name in the file, which may hold others too. The pools must
 * be empty, with the node size and links that they were saved with. Links that had been declared
 * between them are declared again. After a failure they are empty, and no array has changed.
 *
 * @return UMP_ERR_IO if the file cannot be read; UMP_ERR_CORRUPT if it is truncated or damaged;
 *         UMP_ERR_UNSUPPORTED if its format is later; UMP_ERR_MISMATCH if an item is missing or has
 *         another layout or count; UMP_ERR_FULL if a pool's max_nodes is below a saved ref.
 */
UMP_API ump_status ump_load(const char *path, const struct ump_item *items, size_t count);

UMP_END_C_

#endif
