/* The node and the kernel of the cascade example. */
#pragma once

#include <umpool.h>

/* A particle carries its own random numbers, so the order of the threads changes nothing. */
struct particle {
    uint64_t luck;
};

static inline UMP_HOST_DEVICE uint64_t shuffle(uint64_t x)
{
    for (int round = 0; round < 3; round++)
        x = (x ^ x >> 32) * 0xd6e8feb86659fd93u + 1;
    return x ^ x >> 32;
}

/* One generation: each particle splits in two, with this chance in a hundred, or else dies. */
UMP_DECLARE_EACH(split_or_die, struct particle, uint32_t);
