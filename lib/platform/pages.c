#include "platform/pages.h"

#include "platform/util.h"
#include <sys/mman.h>
#include <umpool/base.h>
#include <unistd.h>

size_t ump_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *ump_pages_reserve(size_t bytes, size_t huge_from)
{
    size_t slack = bytes >= UMP_BLOCK ? UMP_BLOCK : 0;

    bytes = ump_round_up(bytes, ump_page_size());

    char *raw = mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (raw == MAP_FAILED)
        return NULL;
    if (!slack)
        return raw;

    size_t before = ump_round_up((uintptr_t)raw, UMP_BLOCK) - (uintptr_t)raw;
    char *start = raw + before;

    if (before)
        munmap(raw, before);
    munmap(start + bytes, slack - before);

    /* Advice only: a kernel without huge pages refuses both. */
    huge_from = ump_min(huge_from, bytes);
    if (huge_from)
        madvise(start, huge_from, MADV_NOHUGEPAGE);
    if (huge_from < bytes)
        madvise(start + huge_from, bytes - huge_from, MADV_HUGEPAGE);
    return start;
}

void ump_pages_release(void *start, size_t bytes)
{
    if (start)
        munmap(start, ump_round_up(bytes, ump_page_size()));
}

bool ump_pages_protect(void *start, size_t bytes, unsigned access)
{
    int protection = (access ? PROT_READ : PROT_NONE) | (access & UMP_WRITE ? PROT_WRITE : 0);

    return mprotect(start, ump_round_up(bytes, ump_page_size()), protection) == 0;
}
