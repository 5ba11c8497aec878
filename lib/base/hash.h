/* XXH3, whose values are the same on every machine and in every release of xxHash. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* With seed 0 it is what `xxhsum -H3` prints. To hash several pieces, seed each with the last. */
uint64_t ump_hash(const void *data, size_t bytes, uint64_t seed);
