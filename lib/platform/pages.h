/* Address space from the operating system. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

size_t ump_page_size(void);

/*
 * Zeroed addresses that cost memory only once touched, or NULL. A range of 2 MiB or more starts on
 * such a boundary. Bytes from `huge_from` on get huge pages, so small users stay small.
 */
void *ump_pages_reserve(size_t bytes, size_t huge_from);
void ump_pages_release(void *start, size_t bytes);

/* `access` is an ump_access, or 0 for none. */
bool ump_pages_protect(void *start, size_t bytes, unsigned access);
