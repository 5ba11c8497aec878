#include "own_kernels.h"

constexpr unsigned threads = 128;

static __device__ ump_ref slot_after_a_pause()
{
    for (const long long start = clock64(); clock64() - start < 1000000;)
        continue;
    return blockIdx.x * threads + threadIdx.x;
}

static __global__ void stir_kernel(ump_view view, uint32_t salt)
{
    stir_slot(view, slot_after_a_pause(), salt);
}

static __global__ void copy_kernel(ump_view to, ump_view from)
{
    copy_slot(to, from, slot_after_a_pause());
}

static __global__ void spawn_kernel(ump_view view, uint32_t count)
{
    if (slot_after_a_pause() < count)
        spawn_one(view);
}

cudaError_t queue_spawn(ump_view view, uint32_t count, cudaStream_t stream)
{
    spawn_kernel<<<count / threads + 1, threads, 0, stream>>>(view, count);
    return cudaGetLastError();
}

cudaError_t queue_stir(ump_view view, uint32_t salt, cudaStream_t stream)
{
    stir_kernel<<<view.slots / threads + 1, threads, 0, stream>>>(view, salt);
    return cudaGetLastError();
}

cudaError_t queue_copy(ump_view to, ump_view from, cudaStream_t stream)
{
    copy_kernel<<<from.slots / threads + 1, threads, 0, stream>>>(to, from);
    return cudaGetLastError();
}
