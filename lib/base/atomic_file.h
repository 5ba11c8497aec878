/* Replacing a file whole or not at all, even if the disk fills or the machine stops. */
#pragma once

#include <umpool/base.h>

/* A file that takes its name only when it is complete. */
struct ump_atomic_file {
    const char *what, *path; /* for messages; the caller keeps them */
    char *target;            /* `path`, with links followed; cut in two at its last slash */
    const char *name;
    int folder, file;
    char temporary[48]; /* "" while the file has no name */
    uint64_t size;
};

/*
 * `what` names the kind of file, as in "cannot write the checkpoint 'a.ck': the disk is full".
 * An older file keeps its permissions. One that is read-only, or not a regular file, is refused.
 *
 * A call that fails has discarded the draft and left the older file as it was.
 */
ump_status ump_atomic_file_open(struct ump_atomic_file *draft, const char *what, const char *path);
ump_status ump_atomic_file_append(struct ump_atomic_file *draft, const void *data, size_t bytes);

/* For a header whose contents are known last. */
ump_status ump_atomic_file_write_at(struct ump_atomic_file *draft, uint64_t offset,
                                    const void *data, size_t bytes);

/* Starts the disk on what has been written, without waiting, so that less is left to commit. */
void ump_atomic_file_start_writeback(const struct ump_atomic_file *draft);

/* Puts the file on the disk under its name, and ends the draft. */
ump_status ump_atomic_file_commit(struct ump_atomic_file *draft);

/* Does nothing to a draft that has ended or failed. */
void ump_atomic_file_discard(struct ump_atomic_file *draft);

/* Open, append and commit. */
ump_status ump_replace_file(const char *what, const char *path, const void *data, size_t bytes);

/* Where symbolic links at `path` lead, whether or not a file is there. NULL sets errno. */
char *ump_follow_links(const char *path);

/* Fails with "cannot write the WHAT 'PATH': " and errno's cause. */
ump_status ump_cannot_write(const char *what, const char *path, int error);
