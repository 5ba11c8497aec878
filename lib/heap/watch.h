/* Shows blocks to AddressSanitizer or Valgrind, if the program runs under one. */
#pragma once

#include "heap/regions.h"
#include "os/sanitizer.h"

/* Set by ump_watch_start(). */
extern __attribute__((visibility("hidden"))) bool ump_watching;
void ump_watch_start(void);

/* A new region is all out of bounds. These two do nothing unless a tool is watching. */
void ump_watch_add_region(const struct ump_heap_region *region);
void ump_watch_remove_region(const struct ump_heap_region *region);

/* The size with a red zone after it, or SIZE_MAX. */
size_t ump_watch_padded(size_t size);

/* The size that a live block was asked for with. */
size_t ump_watch_size(const void *block, size_t capacity);

/* Freed blocks wait here, so that a stale pointer does not find a new block at once. */
void ump_quarantine(void *block, size_t capacity, void (*recycle)(void *block));

/* For fork. */
void ump_quarantine_lock(void);
void ump_quarantine_unlock(void);
