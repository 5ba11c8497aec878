#include "base/bytes.h"

/* Compiled in, so that programs need no libxxhash when they run. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t ump_hash(const void *data, size_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes ? data : "", bytes, seed);
}
