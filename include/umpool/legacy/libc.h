/*
 * Ordinary memory in a relinked file, for a buffer that must stay off the heap. free and realloc
 * take these blocks, and realloc keeps them ordinary. They are in libumpool-legacy.
 */
#ifndef UMPOOL_LEGACY_LIBC_H
#define UMPOOL_LEGACY_LIBC_H

#include <stddef.h>

/* Not umpool/base.h, which needs C99. */
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

void *ump_libc_malloc(size_t size);
void *ump_libc_calloc(size_t count, size_t size);
void *ump_libc_aligned_alloc(size_t alignment, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
