#include "base/lock_file.h"

#include "base/atomic_file.h"
#include "base/log.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOLDER_SIZE (HOST_NAME_MAX + 32)

/* The holder before may have removed the file between our opening it and locking it. */
static bool is_still_there(const struct ump_lock_file *claim)
{
    struct stat held, named;

    return !fstat(claim->file, &held) && !lstat(claim->path, &named) &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Only the message of a refusal needs it, so a failure is no matter. */
static void sign(int file)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    if (!ftruncate(file, 0))
        dprintf(file, "process %d on %s", (int)getpid(), host);
}

static ump_status refuse(int file, const char *what, const char *path)
{
    char holder[HOLDER_SIZE] = "";
    bool known = read(file, holder, sizeof holder - 1) > 0;

    return ump_fail(UMP_ERR_BUSY, "the %s '%s' is in use by another run%s%s", what, path,
                    known ? ": " : "", holder);
}

static ump_status lock(struct ump_lock_file *claim, const char *what, const char *path)
{
    for (;;) {
        claim->file = open(claim->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (claim->file < 0)
            return ump_cannot_write(what, path, errno);

        int error = flock(claim->file, LOCK_EX | LOCK_NB) ? errno : 0;

        if (error == EWOULDBLOCK) {
            ump_status status = refuse(claim->file, what, path);

            close(claim->file);
            return status;
        }
        /* Some cluster file systems are mounted without locks. */
        if (error)
            ump_log(UMP_LOG_WARN, "cannot lock the %s '%s', so a second run would go unnoticed: %s",
                    what, path, strerror(error));
        if (error || is_still_there(claim))
            return UMP_OK;
        close(claim->file);
    }
}

ump_status ump_lock_file_take(struct ump_lock_file *claim, const char *what, const char *path)
{
    char *target = ump_follow_links(path);
    int error = !target ? errno : asprintf(&claim->path, "%s.umpool-lock", target) < 0 ? ENOMEM : 0;

    free(target);
    if (error) {
        claim->path = NULL;
        return ump_cannot_write(what, path, error);
    }

    ump_status status = lock(claim, what, path);

    if (status) {
        free(claim->path);
        claim->path = NULL;
    } else {
        sign(claim->file);
    }
    return status;
}

void ump_lock_file_release(struct ump_lock_file *claim)
{
    if (!claim->path)
        return;
    if (is_still_there(claim))
        unlink(claim->path);
    close(claim->file);
    free(claim->path);
    claim->path = NULL;
}
