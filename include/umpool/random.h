/*
 * Random streams for host and device: Philox4x32-10 (Salmon et al., SC 2011). A stream is named by
 * two numbers and costs nothing to start. Its words are those of cuRAND's Philox generator after
 * curand_init(seed, stream, 0). Integers and uniform reals are the same on every machine; normals
 * may differ in their last bits.
 */
#ifndef UMPOOL_RANDOM_H
#define UMPOOL_RANDOM_H

#include <math.h>
#include <umpool/base.h>

/** A plain value: a copy continues with the same numbers. */
struct ump_random {
    uint64_t seed_, stream_, block_;
    uint32_t word_[4], left_;
};

/* Left to itself, nvcc multiplies in 64 bits and then adds the zero high parts. */
UMP_INLINE_ uint64_t ump_product_(uint32_t a, uint32_t b)
{
#ifdef __CUDA_ARCH__
    uint64_t product;

    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
#else
    return (uint64_t)a * b;
#endif
}

/** Replaces the four words of a counter with their image under `key`. */
UMP_INLINE_ void ump_philox(uint32_t words[4], uint64_t key)
{
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    uint32_t a = words[0], b = words[1], c = words[2], d = words[3];

    UMP_UNROLL_
    for (int round = 0; round < 10; round++) {
        const uint64_t first = ump_product_(a, 0xD2511F53u), second = ump_product_(c, 0xCD9E8D57u);

        a = (uint32_t)(second >> 32) ^ b ^ key0;
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ key1;
        d = (uint32_t)first;
        key0 += 0x9E3779B9u;
        key1 += 0xBB67AE85u;
    }
    words[0] = a;
    words[1] = b;
    words[2] = c;
    words[3] = d;
}

UMP_INLINE_ struct ump_random ump_random_stream(uint64_t seed, uint64_t stream)
{
    const struct ump_random random = { seed, stream, 0, { 0, 0, 0, 0 }, 0 };

    return random;
}

UMP_INLINE_ uint32_t ump_random_u32(struct ump_random *random)
{
    if (!random->left_) {
        random->word_[0] = (uint32_t)random->block_;
        random->word_[1] = (uint32_t)(random->block_ >> 32);
        random->word_[2] = (uint32_t)random->stream_;
        random->word_[3] = (uint32_t)(random->stream_ >> 32);
        ump_philox(random->word_, random->seed_);
        random->block_++;
        random->left_ = 4;
    }

    const uint32_t word = random->word_[0];

    /* Indexing the words would take them out of a GPU's registers. */
    random->word_[0] = random->word_[1];
    random->word_[1] = random->word_[2];
    random->word_[2] = random->word_[3];
    random->left_--;
    return word;
}

UMP_INLINE_ uint64_t ump_random_u64(struct ump_random *random)
{
    const uint64_t low = ump_random_u32(random);

    return low | (uint64_t)ump_random_u32(random) << 32;
}

/** From 0 to bound - 1, with no bias (Lemire, 2019). A bound of 0 stands for 2^32. */
UMP_INLINE_ uint32_t ump_random_below(struct ump_random *random, uint32_t bound)
{
    uint64_t product;

    if (!bound)
        return ump_random_u32(random);
    do
        product = (uint64_t)ump_random_u32(random) * bound;
    while (__builtin_expect((uint32_t)product < bound, 0) &&
           (uint32_t)product < (0u - bound) % bound);
    return (uint32_t)(product >> 32);
}

/** From one end to the other, in either order and both included, with no bias. */
UMP_INLINE_ int64_t ump_random_between(struct ump_random *random, int64_t from, int64_t to)
{
    const int64_t low = from < to ? from : to, high = from < to ? to : from;
    const uint64_t most = (uint64_t)high - (uint64_t)low;
    uint64_t mask = most, offset;

    if (most <= UINT32_MAX)
        return low + ump_random_below(random, (uint32_t)most + 1);
    for (int shift = 1; shift < 64; shift *= 2)
        mask |= mask >> shift;
    do
        offset = ump_random_u64(random) & mask;
    while (offset > most);
    return (int64_t)((uint64_t)low + offset);
}

/** In [0, 1): a multiple of 2^-24, from one word. */
UMP_INLINE_ float ump_random_float(struct ump_random *random)
{
    return (float)(ump_random_u32(random) >> 8) * 0x1p-24f;
}

/** In [0, 1): a multiple of 2^-53, from two words. */
UMP_INLINE_ double ump_random_double(struct ump_random *random)
{
    return (double)(ump_random_u64(random) >> 11) * 0x1p-53;
}

/** Mean 0 and variance 1, by the Box-Muller method. It reaches 8.5 standard deviations. */
UMP_INLINE_ double ump_random_normal(struct ump_random *random)
{
    const double radius = sqrt(-2 * log(1 - ump_random_double(random)));
    const double half_turns = 2 * ump_random_double(random);

#ifdef __CUDA_ARCH__
    return radius * cospi(half_turns);
#else
    return radius * cos(3.14159265358979323846 * half_turns);
#endif
}

/** The same in single precision, which is faster on a GPU. It reaches 6.7 standard deviations. */
UMP_INLINE_ float ump_random_normal_float(struct ump_random *random)
{
    const float radius = sqrtf(-2 * logf(((float)ump_random_u32(random) + 0.5f) * 0x1p-32f));
    const float half_turns = 2 * ump_random_float(random);

#ifdef __CUDA_ARCH__
    return radius * cospif(half_turns);
#else
    return radius * cosf(3.14159265f * half_turns);
#endif
}

#endif
