/* The work of the allocate group: each thread makes one 32-byte node, and writes it once. */
#ifndef BENCH_ALLOCATE_KERNELS_H
#define BENCH_ALLOCATE_KERNELS_H

#include "kernels.h"

/* Aligned, so that it is written in two 16-byte words. */
struct __attribute__((aligned(16))) parcel {
    uint32_t maker; /* from 1; or 0, if it only takes up room */
    uint32_t word[7];
};

/* Stands for a thread. */
struct maker {
    uint32_t served; /* 0 or 1 */
};

static inline UMP_HOST_DEVICE struct parcel parcel_of(uint32_t maker)
{
    struct parcel parcel = { maker, { 0 } };

    for (uint32_t i = 0; i < 7; i++)
        parcel.word[i] = maker + i + 1;
    return parcel;
}

static inline UMP_HOST_DEVICE bool is_intact(const struct parcel *parcel)
{
    bool intact = true;

    for (uint32_t i = 0; i < 7; i++)
        intact &= parcel->word[i] == parcel->maker + i + 1;
    return intact;
}

/* These take makers and parcels. The last makes that many parcels each, only to take up room. */
UMP_DECLARE_EACH(make_parcel, const struct maker, int);
UMP_DECLARE_EACH(make_and_free, struct maker, int);
UMP_DECLARE_EACH(make_ballast, const struct maker, uint32_t);

/* Parcels. Frees one in that many, at random. */
UMP_DECLARE_EACH(thin_ballast, const struct parcel, uint32_t);

/* Parcels and makers. Frees all but the ballast, and tells the makers of those that are intact. */
UMP_DECLARE_EACH(deliver, const struct parcel, uint32_t);

/* Makes every maker unserved. */
UMP_DECLARE_MAP(forget, struct maker, int);

/* The baselines, which return a cudaError_t. Both add one to *counter for each parcel. */
UMP_BEGIN_C_
int bare_count_out(struct parcel *parcels, uint32_t *counter, uint32_t count,
                   struct CUstream_st *stream);
int bare_malloc_and_free(uint32_t *counter, uint32_t count, struct CUstream_st *stream);
int bare_size_heap(size_t bytes);
UMP_END_C_

#endif
