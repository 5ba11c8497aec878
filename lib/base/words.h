/* Files are made of little-endian 64-bit words, which may lie at any address. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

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
