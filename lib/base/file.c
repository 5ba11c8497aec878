#include "base/file.h"

#include "base/log.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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

/* Where symbolic links at `path` lead, whether or not a file is there. NULL sets errno. */
static char *follow_links(const char *path)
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

void ump_atomic_file_discard(struct ump_atomic_file *file)
{
    if (!file->target)
        return;
    if (file->fd >= 0)
        close(file->fd);
    if (file->temporary[0])
        unlinkat(file->folder, file->temporary, 0);
    if (file->folder >= 0)
        close(file->folder);
    free(file->target);
    file->target = NULL;
}

static ump_status give_up(struct ump_atomic_file *file, int error)
{
    ump_atomic_file_discard(file);
    return ump_cannot_write(file->what, file->path, error);
}

struct proc_path {
    char text[32];
};

static struct proc_path proc_path(int fd)
{
    struct proc_path path;

    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Gives the open file a name, or creates a named one. Returns 0 or an errno value. */
static int take_temporary_name(struct ump_atomic_file *file)
{
    int error = EEXIST;

    for (int i = 0; i < MOST_NAMES && error == EEXIST; i++) {
        int result;

        snprintf(file->temporary, sizeof file->temporary, ".umpool-%d-%" PRIx64 ".tmp",
                 (int)getpid(), (uint64_t)(ump_seconds() * 1e9) + (uint64_t)i);
        if (file->fd >= 0)
            result = linkat(AT_FDCWD, proc_path(file->fd).text, file->folder, file->temporary,
                            AT_SYMLINK_FOLLOW);
        else
            result = file->fd = openat(file->folder, file->temporary,
                                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        error = result < 0 ? errno : 0;
    }
    if (error)
        file->temporary[0] = '\0';
    return error;
}

/* With O_TMPFILE a killed process leaves nothing behind. NFS lacks it, and gets a named file. */
static int make_file(struct ump_atomic_file *file)
{
    file->fd = openat(file->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (file->fd >= 0) {
        if (!access(proc_path(file->fd).text, F_OK))
            return 0;
        close(file->fd);
        file->fd = -1;
    }
    return take_temporary_name(file);
}

static int start(struct ump_atomic_file *file)
{
    struct stat older;
    bool replaces = !stat(file->path, &older);

    if (!replaces && errno != ENOENT)
        return errno;
    /* A rename would replace either without complaint. */
    if (replaces && !S_ISREG(older.st_mode))
        return NOT_REGULAR;
    if (replaces && faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS))
        return errno;

    char *slash = strrchr(file->target, '/');
    const char *folder = !slash ? "." : slash == file->target ? "/" : file->target;

    file->name = slash ? slash + 1 : file->target;
    if (slash)
        *slash = '\0';
    file->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->folder < 0)
        return errno;

    int error = make_file(file);

    /* Some file systems have no permissions to set. */
    if (!error && replaces)
        (void)fchmod(file->fd, older.st_mode & ACCESSPERMS);
    return error;
}

ump_status ump_atomic_file_open(struct ump_atomic_file *file, const char *what, const char *path)
{
    *file = (struct ump_atomic_file){ .what = what, .path = path, .folder = -1, .fd = -1 };
    if (!path || !*path)
        return ump_fail(UMP_ERR_INVALID, "cannot write the %s: its path is empty", what);
    file->target = follow_links(path);

    int error = file->target ? start(file) : errno;

    return error ? give_up(file, error) : UMP_OK;
}

ump_status ump_atomic_file_write_at(struct ump_atomic_file *file, uint64_t offset, const void *data,
                                    size_t bytes)
{
    struct rlimit limit;

    /* The kernel would end the process with SIGXFSZ. */
    if (!getrlimit(RLIMIT_FSIZE, &limit) && offset + bytes > limit.rlim_cur)
        return give_up(file, EFBIG);
    for (size_t done = 0; done < bytes;) {
        ssize_t written =
            pwrite(file->fd, (const char *)data + done, bytes - done, (off_t)(offset + done));

        if (written > 0)
            done += (size_t)written;
        else if (!written || errno != EINTR)
            return give_up(file, written ? errno : ENOSPC);
    }
    file->size = ump_max(file->size, offset + bytes);
    return UMP_OK;
}

ump_status ump_atomic_file_append(struct ump_atomic_file *file, const void *data, size_t bytes)
{
    return ump_atomic_file_write_at(file, file->size, data, bytes);
}

void ump_atomic_file_start_writeback(const struct ump_atomic_file *file)
{
    /* The commit's fsync reports any failure. */
    (void)sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* The new file is in place by now, so a failure here cannot be undone and is only a warning. */
static void sync_folder(const struct ump_atomic_file *file)
{
    int folder = openat(file->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return; /* it may be written but not read */
    if (fsync(folder) && errno != EINVAL)
        ump_log(UMP_LOG_WARN, "the %s '%s' is written, but may not survive a power cut: %s",
                file->what, file->path, strerror(errno));
    close(folder);
}

static int finish(struct ump_atomic_file *file)
{
    int error = fsync(file->fd) ? errno : 0;

    if (!error && !file->temporary[0])
        error = take_temporary_name(file);
    if (close(file->fd) && !error && errno != EINTR)
        error = errno;
    file->fd = -1;
    if (!error && renameat(file->folder, file->temporary, file->folder, file->name))
        error = errno;
    return error;
}

ump_status ump_atomic_file_commit(struct ump_atomic_file *file)
{
    int error = finish(file);

    if (error)
        return give_up(file, error);
    file->temporary[0] = '\0';
    sync_folder(file);
    ump_atomic_file_discard(file);
    return UMP_OK;
}

ump_status ump_replace_file(const char *what, const char *path, const void *data, size_t bytes)
{
    struct ump_atomic_file file;
    ump_status status = ump_atomic_file_open(&file, what, path);

    if (!status)
        status = ump_atomic_file_append(&file, data, bytes);
    return status ? status : ump_atomic_file_commit(&file);
}

#define HOLDER_SIZE (HOST_NAME_MAX + 32)

/* The holder before may have removed the file between our opening it and locking it. */
static bool is_still_there(const struct ump_lock_file *lock)
{
    struct stat held, named;

    return !fstat(lock->fd, &held) && !lstat(lock->path, &named) && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

/* Only the error message of a second process needs this, so a failure is ignored. */
static void record_holder(int fd)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    if (!ftruncate(fd, 0))
        dprintf(fd, "process %d on %s", (int)getpid(), host);
}

static ump_status refuse(int fd, const char *what, const char *path)
{
    char holder[HOLDER_SIZE] = "";
    bool known = read(fd, holder, sizeof holder - 1) > 0;

    return ump_fail(UMP_ERR_BUSY, "the %s '%s' is in use by another run%s%s", what, path,
                    known ? ": " : "", holder);
}

static ump_status acquire(struct ump_lock_file *lock, const char *what, const char *path)
{
    for (;;) {
        lock->fd = open(lock->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock->fd < 0)
            return ump_cannot_write(what, path, errno);

        int error = flock(lock->fd, LOCK_EX | LOCK_NB) ? errno : 0;

        if (error == EWOULDBLOCK) {
            ump_status status = refuse(lock->fd, what, path);

            close(lock->fd);
            return status;
        }
        /* Some cluster file systems are mounted without locks. */
        if (error)
            ump_log(UMP_LOG_WARN, "cannot lock the %s '%s', so a second run would go unnoticed: %s",
                    what, path, strerror(error));
        if (error || is_still_there(lock))
            return UMP_OK;
        close(lock->fd);
    }
}

ump_status ump_lock_file_take(struct ump_lock_file *lock, const char *what, const char *path)
{
    char *target = follow_links(path);
    int error = !target ? errno : asprintf(&lock->path, "%s.umpool-lock", target) < 0 ? ENOMEM : 0;

    free(target);
    if (error) {
        lock->path = NULL;
        return ump_cannot_write(what, path, error);
    }

    ump_status status = acquire(lock, what, path);

    if (status) {
        free(lock->path);
        lock->path = NULL;
    } else {
        record_holder(lock->fd);
    }
    return status;
}

void ump_lock_file_release(struct ump_lock_file *lock)
{
    if (!lock->path)
        return;
    if (is_still_there(lock))
        unlink(lock->path);
    close(lock->fd);
    free(lock->path);
    lock->path = NULL;
}
