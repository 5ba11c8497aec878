#include "algo/radix.h"

#include <cub/device/device_radix_sort.cuh>

/* CUB sorts a small input in one pass, whatever the bits, so it may end in the other buffer. */
static cudaError_t settle(cub::DoubleBuffer<uint32_t> &buffer, bool in_spare, const ump_job_ *job)
{
    if (buffer.selector == (int)in_spare)
        return cudaSuccess;
    return cudaMemcpyAsync(buffer.Alternate(), buffer.Current(), job->end * sizeof(uint32_t),
                           cudaMemcpyDeviceToDevice, job->stream);
}

int ump_radix_sort_on_gpu(const ump_job_ *job)
{
    const ump_radix_args &args = *(const ump_radix_args *)job->arguments;
    cub::DoubleBuffer<uint32_t> keys(args.radix.pairs.keys, args.radix.spare.keys);
    cub::DoubleBuffer<uint32_t> values(args.radix.pairs.values, args.radix.spare.values);
    size_t bytes = 0;
    auto sort = [&](void *scratch) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, job->end, 0,
                                               (int)args.bits, job->stream);
    };
    cudaError_t error = sort(nullptr);

    /* CUB does not check that the scratch is large enough. */
    if (!error)
        error = bytes <= args.scratch_bytes ? sort(args.radix.scratch) : cudaErrorInvalidValue;
    if (!error)
        error = settle(keys, args.ends_in_spare, job);
    if (!error)
        error = settle(values, args.ends_in_spare, job);
    if (error)
        (void)cudaGetLastError();
    return error;
}
