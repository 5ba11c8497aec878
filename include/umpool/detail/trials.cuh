/* The GPU side of UMP_TRIAL: blocks that stay for a whole batch, with a trial on each thread. */
#ifndef UMPOOL_DETAIL_TRIALS_CUH
#define UMPOOL_DETAIL_TRIALS_CUH

#include <umpool/detail/queue_kernel.cuh>
#include <umpool/detail/tally.h>

namespace ump_detail
{

/* `in_slab` is a constant so that the compiler knows which memory each node is in. */
template <class Loop, class Args, bool in_slab>
__global__ void __launch_bounds__(block_threads)
    trials_kernel(const __grid_constant__ ump_batch_ batch, const __grid_constant__ Args args)
{
    extern __shared__ __align__(128) char ump_shared_memory[];
    const unsigned lane = ump_lane_(&batch, blockIdx.x, threadIdx.x);

    for (unsigned i = threadIdx.x; i < batch.tally_bytes / 4; i += blockDim.x)
        ((unsigned *)ump_shared_memory)[i] = 0;
    __syncthreads();
    if (lane < batch.lanes)
        Loop::run(&batch, &args, in_slab, lane, threadIdx.x, &ump_shared_memory[0]);
    __syncthreads();
    ump_flush_tallies_(&batch, ump_shared_memory, threadIdx.x);
}

/* Raises the kernel's limit on shared memory to the GPU's, which suits every ensemble at once. */
inline cudaError_t fit_trials(const void *kernel, const ump_batch_ &batch, int *fit)
{
    cudaFuncAttributes attributes;
    int device, most;
    cudaError_t error;

    *fit = 0;
    if ((error = cudaGetDevice(&device)) ||
        (error = cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device)) ||
        (error = cudaFuncGetAttributes(&attributes, kernel)))
        return error;
    most -= (int)attributes.sharedSizeBytes;
    if (batch.shared_bytes > (unsigned)most)
        return cudaSuccess;
    if ((error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most)))
        return error;
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(fit, kernel, (int)batch.block_threads,
                                                         batch.shared_bytes);
}

template <class Loop, class Args> int launch_trials(const ump_batch_ &batch, bool in_slab, int *fit)
{
    static_assert(sizeof(Args) <= 3072, "a trial's arguments are limited to 3 KiB");
    const void *kernel = in_slab ? (const void *)trials_kernel<Loop, Args, true>
                                 : (const void *)trials_kernel<Loop, Args, false>;
    void *addresses[] = { (void *)&batch, (void *)batch.arguments };
    cudaError_t error =
        fit ? fit_trials(kernel, batch, fit)
            : cudaLaunchKernel(kernel, dim3(batch.blocks), dim3(batch.block_threads), addresses,
                               batch.shared_bytes, batch.stream);

    if (error != cudaSuccess)
        (void)cudaGetLastError();
    return error;
}

} // namespace ump_detail

#endif
