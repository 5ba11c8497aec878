/* Block sizes: steps of 16 bytes up to 256, of 256 up to 2 KiB, and then eight to a doubling. */
#pragma once

#include <stddef.h>

#define UMP_TINY_MAX ((size_t)256)
#define UMP_SLAB_MAX ((size_t)128 << 10)
#define UMP_CLASSES 71

/* `size` is from 1 to UMP_SLAB_MAX. */
static inline unsigned ump_class_of(size_t size)
{
    const size_t last = size - 1;
    unsigned shift;

    if (size <= UMP_TINY_MAX)
        return (unsigned)(last / 16);
    shift = 60 - (unsigned)__builtin_clzll(last | 2048);
    return 15 + 8 * (shift - 8) + (unsigned)(last >> shift);
}

static inline size_t ump_class_size(unsigned size_class)
{
    if (size_class < 16)
        return 16 * ((size_t)size_class + 1);
    if (size_class < 23)
        return 256 * ((size_t)size_class - 14);
    return (size_t)(9 + (size_class - 23) % 8) << (8 + (size_class - 23) / 8);
}
