#include "save/archive.h"

#include "base/bytes.h"
#include "save/table.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
    return status ? status
                  : ump_table_parse(archive, table.bytes, ump_get_word(head, UMP_HEAD_ITEMS));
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
