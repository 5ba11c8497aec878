/* The allocate group's baselines. */
#include "allocate_kernels.h"

constexpr unsigned threads = 256;

/* The compiler makes one atomic of a warp's 32. */
static __global__ void count_out(parcel *parcels, uint32_t *counter, uint32_t count)
{
    const uint32_t i = blockIdx.x * threads + threadIdx.x;

    if (i < count)
        parcels[atomicAdd(counter, 1)] = parcel_of(i + 1);
}

static __global__ void malloc_and_free(uint32_t *counter, uint32_t count)
{
    const uint32_t i = blockIdx.x * threads + threadIdx.x;
    parcel *made = i < count ? (parcel *)malloc(sizeof *made) : NULL;

    if (!made)
        return;
    *made = parcel_of(i + 1);
    /* Or the compiler may drop the stores, and both calls. */
    asm volatile("" : : "l"(made) : "memory");
    free(made);
    atomicAdd(counter, 1);
}

int bare_count_out(parcel *parcels, uint32_t *counter, uint32_t count, cudaStream_t stream)
{
    count_out<<<(count - 1) / threads + 1, threads, 0, stream>>>(parcels, counter, count);
    return cudaGetLastError();
}

int bare_malloc_and_free(uint32_t *counter, uint32_t count, cudaStream_t stream)
{
    malloc_and_free<<<(count - 1) / threads + 1, threads, 0, stream>>>(counter, count);
    return cudaGetLastError();
}

int bare_size_heap(size_t bytes)
{
    return cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes);
}
