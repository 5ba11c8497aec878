#include "base/atomic_file.h"

#include "base/log.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40
#define MOST_NAMES 100
#define NOT_REGULAR (-1) /* beside errno's values */

ump_status ump_cannot_write(const char *what, const char *path, int error)
{
    const char *cause = error == NOT_REGULAR ? "it is not a regular file"
                        : error == ENOSPC    ? "the disk is full"
                        : error == EDQUOT    ? "the disk quota is used up"
                        : error == EFBIG     ? "it would pass the limit on file size"
                        : error == ENOENT    ? "its folder does not exist"
                                             : strerror(error);

    return ump_fail(error == ENOMEM ? UMP_ERR_NOMEM : UMP_ERR_IO, "cannot write the %s '%s': %s",
                    what, path, cause);
}

char *ump_follow_links(const char *path)
{
    char *at = strdup(path), link[PATH_MAX];

    for (int hops = 0; at && hops < MOST_LINKS; hops++) {
        ssize_t length = readlink(at, link, sizeof link);

        if (length <= 0)
            return at;

        const char *slash = strrchr(at, '/');
        int kept = slash && link[0] != '/' ? (int)(slash + 1 - at) : 0;
        char *next;

        if (asprintf(&next, "%.*s%.*s", kept, at, (int)length, link) < 0)
            next = NULL;
        free(at);
        at = next;
    }
    errno = at ? ELOOP : ENOMEM;
    free(at);
    return NULL;
}

void ump_atomic_file_discard(struct ump_atomic_file *draft)
{
    if (!draft->target)
        return;
    if (draft->file >= 0)
        close(draft->file);
    if (draft->temporary[0])
        unlinkat(draft->folder, draft->temporary, 0);
    if (draft->folder >= 0)
        close(draft->folder);
    free(draft->target);
    draft->target = NULL;
}

static ump_status give_up(struct ump_atomic_file *draft, int error)
{
    ump_atomic_file_discard(draft);
    return ump_cannot_write(draft->what, draft->path, error);
}

struct proc_path {
    char text[32];
};

static struct proc_path proc_path(int file)
{
    struct proc_path path;

    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file);
    return path;
}

/* Names the open file, or makes one with a name. This and the like return errno. */
static int take_temporary_name(struct ump_atomic_file *draft)
{
    int error = EEXIST;

    for (int i = 0; i < MOST_NAMES && error == EEXIST; i++) {
        int result;

        snprintf(draft->temporary, sizeof draft->temporary, ".umpool-%d-%" PRIx64 ".tmp",
                 (int)getpid(), (uint64_t)(ump_seconds() * 1e9) + (uint64_t)i);
        if (draft->file >= 0)
            result = linkat(AT_FDCWD, proc_path(draft->file).text, draft->folder, draft->temporary,
                            AT_SYMLINK_FOLLOW);
        else
            result = draft->file = openat(draft->folder, draft->temporary,
                                          O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        error = result < 0 ? errno : 0;
    }
    if (error)
        draft->temporary[0] = '\0';
    return error;
}

/* A file with no name goes with its process, so a kill leaves no gigabytes behind. NFS has none. */
static int make_file(struct ump_atomic_file *draft)
{
    draft->file = openat(draft->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (draft->file >= 0) {
        if (!access(proc_path(draft->file).text, F_OK))
            return 0;
        close(draft->file);
        draft->file = -1;
    }
    return take_temporary_name(draft);
}

static int start(struct ump_atomic_file *draft)
{
    struct stat older;
    bool replaces = !stat(draft->path, &older);

    if (!replaces && errno != ENOENT)
        return errno;
    /* A rename would replace either without complaint. */
    if (replaces && !S_ISREG(older.st_mode))
        return NOT_REGULAR;
    if (replaces && faccessat(AT_FDCWD, draft->path, W_OK, AT_EACCESS))
        return errno;

    char *slash = strrchr(draft->target, '/');
    const char *folder = !slash ? "." : slash == draft->target ? "/" : draft->target;

    draft->name = slash ? slash + 1 : draft->target;
    if (slash)
        *slash = '\0';
    draft->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (draft->folder < 0)
        return errno;

    int error = make_file(draft);

    /* Some file systems have no permissions to set. */
    if (!error && replaces)
        (void)fchmod(draft->file, older.st_mode & ACCESSPERMS);
    return error;
}

ump_status ump_atomic_file_open(struct ump_atomic_file *draft, const char *what, const char *path)
{
    *draft = (struct ump_atomic_file){ .what = what, .path = path, .folder = -1, .file = -1 };
    if (!path || !*path)
        return ump_fail(UMP_ERR_INVALID, "cannot write the %s: its path is empty", what);
    draft->target = ump_follow_links(path);

    int error = draft->target ? start(draft) : errno;

    return error ? give_up(draft, error) : UMP_OK;
}

ump_status ump_atomic_file_write_at(struct ump_atomic_file *draft, uint64_t offset,
                                    const void *data, size_t bytes)
{
    struct rlimit limit;

    /* The kernel would end the process with SIGXFSZ. */
    if (!getrlimit(RLIMIT_FSIZE, &limit) && offset + bytes > limit.rlim_cur)
        return give_up(draft, EFBIG);
    for (size_t done = 0; done < bytes;) {
        ssize_t written =
            pwrite(draft->file, (const char *)data + done, bytes - done, (off_t)(offset + done));

        if (written > 0)
            done += (size_t)written;
        else if (!written || errno != EINTR)
            return give_up(draft, written ? errno : ENOSPC);
    }
    draft->size = ump_max(draft->size, offset + bytes);
    return UMP_OK;
}

ump_status ump_atomic_file_append(struct ump_atomic_file *draft, const void *data, size_t bytes)
{
    return ump_atomic_file_write_at(draft, draft->size, data, bytes);
}

void ump_atomic_file_start_writeback(const struct ump_atomic_file *draft)
{
    /* The commit's fsync reports any failure. */
    (void)sync_file_range(draft->file, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* The new file is in place by now, so a failure here cannot be undone and is only a warning. */
static void sync_folder(const struct ump_atomic_file *draft)
{
    int folder = openat(draft->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return; /* it may be written but not read */
    if (fsync(folder) && errno != EINVAL)
        ump_log(UMP_LOG_WARN, "the %s '%s' is written, but may not survive a power cut: %s",
                draft->what, draft->path, strerror(errno));
    close(folder);
}

static int finish(struct ump_atomic_file *draft)
{
    int error = fsync(draft->file) ? errno : 0;

    if (!error && !draft->temporary[0])
        error = take_temporary_name(draft);
    if (close(draft->file) && !error && errno != EINTR)
        error = errno;
    draft->file = -1;
    if (!error && renameat(draft->folder, draft->temporary, draft->folder, draft->name))
        error = errno;
    return error;
}

ump_status ump_atomic_file_commit(struct ump_atomic_file *draft)
{
    int error = finish(draft);

    if (error)
        return give_up(draft, error);
    draft->temporary[0] = '\0';
    sync_folder(draft);
    ump_atomic_file_discard(draft);
    return UMP_OK;
}

ump_status ump_replace_file(const char *what, const char *path, const void *data, size_t bytes)
{
    struct ump_atomic_file draft;
    ump_status status = ump_atomic_file_open(&draft, what, path);

    if (!status)
        status = ump_atomic_file_append(&draft, data, bytes);
    return status ? status : ump_atomic_file_commit(&draft);
}
