/* Nodes of many sizes and alignments, each an array of words, with a map for each. */
#pragma once

#include <umpool.h>

/* Size and alignment. Between them they take every path of the GPU's map. */
/* clang-format off */
#define FOR_SHAPES(X) \
    X(4, 4)           \
    X(12, 4)          \
    X(16, 4) X(32, 4) X(44, 4) X(48, 16) X(64, 4) X(96, 8) X(128, 4) X(200, 8) X(96, 32) X(256, 256)
/* clang-format on */

#define MAX_WORDS 64

/* A word after one visit. A missed visit, a second one, or a wrong ref each give another value. */
static inline UMP_HOST_DEVICE uint32_t stirred(uint32_t word, ump_ref ref, uint32_t index,
                                               uint32_t salt)
{
    return word * 5 + ref * 0x9e3779b1u + index + salt;
}

static inline UMP_HOST_DEVICE void stir(uint32_t *words, uint32_t count, ump_ref ref, uint32_t salt)
{
    for (uint32_t i = 0; i < count; i++)
        words[i] = stirred(words[i], ref, i, salt);
}

#define DECLARE_SHAPE(size, align)     \
    struct node_##size##_##align {     \
        uint32_t word[(size) / 4];     \
    } __attribute__((aligned(align))); \
    UMP_DECLARE_MAP(stir_##size##_##align, struct node_##size##_##align, uint32_t);
FOR_SHAPES(DECLARE_SHAPE)

/* For 44-byte nodes: the same as a for-each, and a map that only reads. */
UMP_DECLARE_EACH(stir_each, struct node_44_4, uint32_t);
UMP_DECLARE_MAP(look, const struct node_44_4, uint32_t);
