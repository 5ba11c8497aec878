/* The baselines of the list algorithms. Their links are a dense array, which favours them. */
#include "chain_kernels.h"

#include <cub/device/device_radix_sort.cuh>
#include <utility>

constexpr unsigned threads = 256;

static unsigned blocks_for(size_t count)
{
    return (unsigned)((count + threads - 1) / threads);
}

static __device__ size_t thread_index()
{
    return (size_t)blockIdx.x * threads + threadIdx.x;
}

static __global__ void gather(const uint32_t *__restrict__ links, uint32_t *to, size_t count)
{
    if (const size_t i = thread_index(); i < count)
        to[i] = links[links[i]];
}

static __global__ void start_jumps(const uint32_t *links, uint2 *to, size_t count)
{
    if (const size_t i = thread_index(); i < count)
        to[i] = { links[i], links[i] != UMP_NIL };
}

static __global__ void double_jumps(const uint2 *__restrict__ from, uint2 *to, size_t count)
{
    if (const size_t i = thread_index(); i < count) {
        const uint2 own = from[i], onward = own.x ? from[own.x] : uint2{};

        to[i] = { onward.x, own.y + onward.y };
    }
}

int bare_gather(const uint32_t *links, uint32_t *to, size_t count, cudaStream_t stream)
{
    gather<<<blocks_for(count), threads, 0, stream>>>(links, to, count);
    return cudaGetLastError();
}

int bare_jump(const uint32_t *links, jump *jumps[2], size_t count, cudaStream_t stream)
{
    start_jumps<<<blocks_for(count), threads, 0, stream>>>(links, (uint2 *)jumps[0], count);
    for (size_t span = 1; span < count - 1; span *= 2) {
        double_jumps<<<blocks_for(count), threads, 0, stream>>>((uint2 *)jumps[0],
                                                                (uint2 *)jumps[1], count);
        std::swap(jumps[0], jumps[1]);
    }
    return cudaGetLastError();
}

int bare_sort(void *room, size_t *room_bytes, const uint32_t *keys, uint32_t *sorted_keys,
              const uint32_t *values, uint32_t *sorted_values, size_t count, cudaStream_t stream)
{
    return cub::DeviceRadixSort::SortPairs(room, *room_bytes, keys, sorted_keys, values,
                                           sorted_values, (uint32_t)count, 0, 32, stream);
}
