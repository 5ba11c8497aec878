/* Seeded numbers that are the same on every machine. */
#pragma once

#include <stdint.h>

/* SplitMix64's output function. */
static inline uint64_t random_hash(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

static inline uint32_t random_next(uint64_t *seed)
{
    return (uint32_t)(random_hash(*seed += 0x9e3779b97f4a7c15u) >> 32);
}

static inline uint32_t random_below(uint64_t *seed, uint64_t bound)
{
    return (uint32_t)(random_next(seed) * bound >> 32);
}
