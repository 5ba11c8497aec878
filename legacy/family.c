/*
 * What a relinked file calls in place of the malloc family.
 *
 * A foreign block goes to the process's free, not straight to the one after interpose.c's: a
 * sanitizer or a preloaded allocator comes before this library, and then the block is theirs.
 */
#include "legacy/family.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <umpool/legacy/libc.h>
#include <unistd.h>
#include <wchar.h>

static void *fail(int error)
{
    errno = error;
    return NULL;
}

void *ump_legacy_realloc(void *block, size_t size)
{
    return !block || ump_heap_owns(block) ? ump_realloc(block, size) : realloc(block, size);
}

void *ump_legacy_reallocarray(void *block, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        return fail(ENOMEM);
    return ump_legacy_realloc(block, bytes);
}

void ump_legacy_free(void *block)
{
    if (ump_heap_owns(block))
        ump_free(block);
    else
        free(block);
}

size_t ump_legacy_usable_size(void *block)
{
    return ump_heap_owns(block) ? ump_usable_size(block) : malloc_usable_size(block);
}

void *ump_legacy_memalign(size_t alignment, size_t size)
{
    size_t power = 1;

    if (alignment > SIZE_MAX / 2 + 1)
        return fail(EINVAL);
    while (power < alignment)
        power *= 2;
    return ump_aligned_alloc(power, size);
}

void *ump_legacy_aligned_alloc(size_t alignment, size_t size)
{
    /* Older releases round a bad alignment up. */
#if __GLIBC_PREREQ(2, 38)
    return ump_aligned_alloc(alignment, size);
#else
    return ump_legacy_memalign(alignment, size);
#endif
}

int ump_legacy_posix_memalign(void **block_p, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;

    void *block = ump_aligned_alloc(alignment, size);

    if (!block)
        return ENOMEM;
    *block_p = block;
    return 0;
}

void *ump_legacy_valloc(size_t size)
{
    return ump_aligned_alloc((size_t)getpagesize(), size);
}

void *ump_legacy_pvalloc(size_t size)
{
    size_t mask = (size_t)getpagesize() - 1;

    return size > SIZE_MAX - mask ? fail(ENOMEM) : ump_legacy_valloc((size + mask) & ~mask);
}

void *ump_legacy_libc_valloc(size_t size)
{
    return valloc(size);
}

static void *duplicate(const void *source, size_t bytes)
{
    void *copy = ump_malloc(bytes);

    return copy ? memcpy(copy, source, bytes) : NULL;
}

char *ump_legacy_strdup(const char *text)
{
    return duplicate(text, strlen(text) + 1);
}

char *ump_legacy_strndup(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    char *copy = ump_malloc(length + 1);

    if (!copy)
        return NULL;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

wchar_t *ump_legacy_wcsdup(const wchar_t *text)
{
    return duplicate(text, (wcslen(text) + 1) * sizeof *text);
}

void *ump_libc_malloc(size_t size)
{
    return malloc(size);
}

void *ump_libc_calloc(size_t count, size_t size)
{
    return calloc(count, size);
}

void *ump_libc_aligned_alloc(size_t alignment, size_t size)
{
    return aligned_alloc(alignment, size);
}
