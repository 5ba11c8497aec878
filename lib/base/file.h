/* Writing files safely: atomic replacement, and lock files. */
#pragma once

#include <umpool/base.h>

/* Written as a temporary file and then renamed, so a full disk or a crash spares the old file. */
struct ump_atomic_file {
    const char *what, *path; /* for messages; the caller keeps them */
    char *target;            /* `path`, with links followed; cut in two at its last slash */
    const char *name;
    int folder, fd;
    char temporary[48]; /* "" while the file has no name */
    uint64_t size;
};

/*
 * `what` names the kind of file, as in "cannot write the checkpoint 'a.ck': the disk is full".
 * An older file keeps its permissions. One that is read-only, or not a regular file, is refused.
 *
 * A call that fails has discarded the temporary file and left the older file as it was.
 */
ump_status ump_atomic_file_open(struct ump_atomic_file *file, const char *what, const char *path);
ump_status ump_atomic_file_append(struct ump_atomic_file *file, const void *data, size_t bytes);

/* For a header whose contents are known last. */
ump_status ump_atomic_file_write_at(struct ump_atomic_file *file, uint64_t offset, const void *data,
                                    size_t bytes);

/* Starts flushing what has been written, without waiting, so that the commit is shorter. */
void ump_atomic_file_start_writeback(const struct ump_atomic_file *file);

/* Puts the file on the disk under its name, and closes it. */
ump_status ump_atomic_file_commit(struct ump_atomic_file *file);

/* Does nothing to a file that was committed, or has failed. */
void ump_atomic_file_discard(struct ump_atomic_file *file);

/* Open, append and commit. */
ump_status ump_replace_file(const char *what, const char *path, const void *data, size_t bytes);

/* Fails with "cannot write the WHAT 'PATH': " and errno's cause. */
ump_status ump_cannot_write(const char *what, const char *path, int error);

/*
 * Keeps other processes from using a file. The lock is on PATH.umpool-lock, since the file itself
 * is replaced at each save. The operating system releases it if the process dies.
 */
struct ump_lock_file {
    char *path; /* NULL if nothing is held */
    int fd;
};

/* `what` is as for an atomic file. The message of UMP_ERR_BUSY names the process that holds it. */
ump_status ump_lock_file_take(struct ump_lock_file *lock, const char *what, const char *path);
void ump_lock_file_release(struct ump_lock_file *lock);
