/* A stable sort of 32-bit pairs. Wider keys take several, so that CUB's is compiled only once. */
#pragma once

#include "launch/step.h"

struct ump_pairs {
    uint32_t *keys, *values;
};

struct ump_radix {
    struct ump_pairs pairs, spare;
    void *scratch; /* of ump_radix_scratch_bytes(count) bytes */
};

struct ump_radix_args {
    struct ump_radix radix;
    size_t scratch_bytes;
    unsigned bits;
    bool ends_in_spare; /* as it does by itself, after an odd number of passes of 8 bits */
};

UMP_GPU_ENTRY(radix_sort);

#ifndef __CUDACC__
size_t ump_radix_scratch_bytes(size_t count);

/* Sorts by keys below 2^bits. It may swap `pairs` and `spare`, so the result is in `pairs`. */
void ump_radix_sort(struct ump_runner *runner, struct ump_radix *radix, size_t count,
                    unsigned bits);

/* The bits that keys up to `highest` need. */
static inline unsigned ump_radix_bits(uint32_t highest)
{
    return 32 - (unsigned)__builtin_clz(highest | 1);
}
#endif
