#include "disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct disk disk;

__typeof__(pwrite) __real_pwrite, __wrap_pwrite;
__typeof__(fsync) __real_fsync, __wrap_fsync;
__typeof__(renameat) __real_renameat, __wrap_renameat;
__typeof__(openat) __real_openat, __wrap_openat;

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static void note(char call)
{
    size_t length = strlen(disk.calls);

    if (length + 1 < sizeof disk.calls)
        disk.calls[length] = call;
}

ssize_t __wrap_pwrite(int file, const void *data, size_t bytes, off_t offset)
{
    static unsigned turn;

    if (disk.most && turn++ % 2)
        return fail_with(EINTR);
    if (disk.most && bytes > disk.most)
        bytes = disk.most;
    if (disk.fills) {
        if (!disk.room)
            return fail_with(ENOSPC);
        bytes = bytes < disk.room ? bytes : disk.room;
        disk.room -= bytes;
    }
    return __real_pwrite(file, data, bytes, offset);
}

int __wrap_fsync(int file)
{
    struct stat about;

    note(!fstat(file, &about) && S_ISDIR(about.st_mode) ? 'd' : 'f');
    return disk.sync_error ? fail_with(disk.sync_error) : __real_fsync(file);
}

int __wrap_renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    note('r');
    return disk.rename_error ? fail_with(disk.rename_error)
                             : __real_renameat(from_folder, from, to_folder, to);
}

int __wrap_openat(int folder, const char *path, int flags, ...)
{
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;

    va_start(rest, flags);
    mode_t mode = nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return nameless && disk.names_only ? fail_with(EOPNOTSUPP)
                                       : __real_openat(folder, path, flags, mode);
}
