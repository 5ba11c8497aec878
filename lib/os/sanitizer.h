/* Tells AddressSanitizer or Valgrind what may be touched. With neither, these do nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the program runs under one of them. */
bool ump_sanitizer_is_present(void);
bool ump_sanitizer_is_valgrind(void);

/* False too if there is no tool. */
bool ump_sanitizer_allows(const void *address);

void ump_sanitizer_forbid(const void *start, size_t bytes);

/* These make the bytes accessible, and mark them as initialised or as uninitialised. */
void ump_sanitizer_define(const void *start, size_t bytes);
void ump_sanitizer_undefine(const void *start, size_t bytes);

/* The same for a heap block, so that Valgrind can report where it was allocated and freed. */
void ump_sanitizer_allocated(const void *block, size_t size, bool zeroed);
void ump_sanitizer_freed(const void *block, size_t capacity);

/* Memory in which LeakSanitizer should look for pointers, and the record of it that we keep. */
void ump_sanitizer_add_root(const void *start, size_t bytes, const void *record);
void ump_sanitizer_remove_root(const void *start, size_t bytes);

/* Shows ThreadSanitizer a release and an acquire, which it misses in uninstrumented code. */
void ump_sanitizer_release(void *object);
void ump_sanitizer_acquire(void *object);
