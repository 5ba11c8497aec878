/* Encodings that are the same on every machine: a hash, and little-endian words. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* XXH3. With seed 0 it matches `xxhsum -H3`. To hash several pieces, seed each with the last. */
uint64_t ump_hash(const void *data, size_t bytes, uint64_t seed);

/* Pool files and checkpoints are made of 64-bit words. `data` need not be aligned. */
#define UMP_WORD sizeof(uint64_t)

static inline void ump_put_word(char *data, size_t index, uint64_t value)
{
    value = htole64(value);
    memcpy(data + index * UMP_WORD, &value, UMP_WORD);
}

static inline uint64_t ump_get_word(const char *data, size_t index)
{
    uint64_t value;

    memcpy(&value, data + index * UMP_WORD, UMP_WORD);
    return le64toh(value);
}
