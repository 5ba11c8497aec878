/* The targets of umpool/legacy/aliases.h. Each has the contract of its namesake in glibc. */
#pragma once

#include <umpool/heap.h>

UMP_API void *ump_legacy_realloc(void *block, size_t size);
UMP_API void *ump_legacy_reallocarray(void *block, size_t count, size_t size);
UMP_API void ump_legacy_free(void *block);
UMP_API size_t ump_legacy_usable_size(void *block);

UMP_API void *ump_legacy_aligned_alloc(size_t alignment, size_t size);
UMP_API int ump_legacy_posix_memalign(void **block_p, size_t alignment, size_t size);
UMP_API void *ump_legacy_memalign(size_t alignment, size_t size);
UMP_API void *ump_legacy_valloc(size_t size);
UMP_API void *ump_legacy_pvalloc(size_t size);
UMP_API void *ump_legacy_libc_valloc(size_t size);

UMP_API char *ump_legacy_strdup(const char *text);
UMP_API char *ump_legacy_strndup(const char *text, size_t limit);
UMP_API wchar_t *ump_legacy_wcsdup(const wchar_t *text);
