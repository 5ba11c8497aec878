#include "base/effort.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct ump_effort *effort;

/* On another host the name may be some other file's, which must be left alone. */
__attribute__((constructor(101))) static void find_counters(void)
{
    const char *path = secure_getenv(UMP_EFFORT_VARIABLE);
    const int error = errno, file = path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY) : -1;
    struct ump_effort found;

    if (file >= 0 && pread(file, &found, sizeof found, 0) == sizeof found &&
        found.magic == UMP_EFFORT_MAGIC) {
        void *shared = mmap(NULL, sizeof found, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

        effort = shared == MAP_FAILED ? NULL : shared;
    }
    if (file >= 0)
        close(file);
    errno = error;
}

void ump_effort_add(enum ump_effort_kind kind, uint64_t count)
{
    if (effort)
        effort->count[kind] += count;
}
