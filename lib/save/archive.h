/*
 * Reads a pool file, from a path or from memory, and trusts nothing in it. It needs no pool and no
 * runtime, and logs nothing. Once it is open, every section lies within the file.
 */
#pragma once

#include "save/format.h"
#include <stdio.h>

struct ump_section {
    uint64_t offset, bytes, checksum;
};

struct ump_saved_link {
    uint32_t offset, count;
    uint32_t target; /* a pool's entry, or UMP_NO_ITEM */
};

struct ump_entry {
    const char *name;
    enum ump_item_kind kind;
    uint64_t count;          /* of live nodes, lists, refs or bytes */
    struct ump_section body; /* those, end to end */
    uint32_t pool;           /* the entry that lists or refs lead into */

    /* Of a pool */
    uint32_t node_size, link, back_link, slots;
    struct ump_section bitmap;
    uint32_t links;
    const char *link_words;
};

struct ump_archive {
    int file;         /* or -1 */
    const char *data; /* if there is no file */
    uint64_t bytes;
    char *table;
    struct ump_entry *entries; /* by name */
    uint32_t count;

    /* The section that is being read */
    const struct ump_entry *entry;
    struct ump_section rest;
    uint64_t checksum;
    char *block;
    size_t taken, held;
    bool direct; /* set after a seek if a system call may write to the destination */

    char why[2 * UMP_MOST_NAME_BYTES]; /* the cause of a failure, such as "it is damaged: ..." */
};

/* These read the header and the table. Close the archive even if they fail. */
ump_status ump_archive_open(struct ump_archive *archive, const char *path);
ump_status ump_archive_open_memory(struct ump_archive *archive, const void *data, size_t bytes);
void ump_archive_close(struct ump_archive *archive);

/* NULL if there is none. */
const struct ump_entry *ump_archive_find(const struct ump_archive *archive, const char *name);
struct ump_saved_link ump_entry_link(const struct ump_entry *entry, uint32_t index);

/* Fills entry->bitmap.bytes, and checks them against the entry. On failure they are zeros. */
ump_status ump_archive_read_bitmap(struct ump_archive *archive, const struct ump_entry *entry,
                                   uint32_t *live);

/* A body is read in order. Its checksum is checked by the time that its last byte is given. */
void ump_archive_seek_body(struct ump_archive *archive, const struct ump_entry *entry);
ump_status ump_archive_read_slow(struct ump_archive *archive, char *to, size_t bytes);

static inline ump_status ump_archive_read(struct ump_archive *archive, void *to, size_t bytes)
{
    if (bytes > archive->held - archive->taken)
        return ump_archive_read_slow(archive, to, bytes);
    memcpy(to, archive->block + archive->taken, bytes);
    archive->taken += bytes;
    return UMP_OK;
}

/* A whole body, in new memory that the caller frees even on failure. */
ump_status ump_archive_read_body(struct ump_archive *archive, const struct ump_entry *entry,
                                 void **body);

/* Sets `why`, and gives `status` back. */
#define ump_archive_fail(archive, status, ...) \
    (snprintf((archive)->why, sizeof(archive)->why, __VA_ARGS__), status)
#define ump_archive_damaged(archive, ...) \
    ump_archive_fail(archive, UMP_ERR_CORRUPT, "it is damaged: " __VA_ARGS__)
#define ump_archive_no_memory(archive) ump_archive_fail(archive, UMP_ERR_NOMEM, "memory ran out")
