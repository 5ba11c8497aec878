/* What the cases of tests/heap-allocator share. */
#pragma once

#include "tests/support/check.h"
#include "tests/support/random.h"

#include <errno.h>
#include <string.h>
#include <umpool/heap.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static inline bool all_bytes_are(const unsigned char *block, size_t size, unsigned char value)
{
    return !size || (block[0] == value && !memcmp(block, block + 1, size - 1));
}
