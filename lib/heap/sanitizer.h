/* Shows blocks to AddressSanitizer or Valgrind, if the program runs under one. */
#pragma once

#include "os/sanitizer.h"

/* Whether it does. Set by ump_heap_detect_sanitizer(). */
extern __attribute__((visibility("hidden"))) bool ump_heap_sanitized;
void ump_heap_detect_sanitizer(void);

/* The size with a red zone after it, or SIZE_MAX. */
size_t ump_size_with_red_zone(size_t size);

/* The size that a live block was asked for with. */
size_t ump_size_asked_for(const void *block, size_t capacity);

/* Freed blocks wait here, so that a stale pointer does not find a new block at once. */
void ump_quarantine(void *block, size_t capacity, void (*recycle)(void *block));

/* For fork. */
void ump_quarantine_lock(void);
void ump_quarantine_unlock(void);
