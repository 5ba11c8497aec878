#include "algo/radix.h"

#include <cub/device/device_radix_sort.cuh>

/* CUB sorts a single tile in one pass, whatever the bits, and may end on the other side. */
static cudaError_t settle(cub::DoubleBuffer<uint32_t> &buffer, bool in_spare, const ump_job_ *job)
{
    if (buffer.selector == (int)in_spare)
        return cudaSuccess;
    return cudaMemcpyAsync(buffer.Alternate(), buffer.Current(), job->end_word * sizeof(uint32_t),
                           cudaMemcpyDeviceToDevice, job->stream);
}

int ump_radix_sort_on_gpu(const ump_job_ *job)
{
    const ump_radix_args &args = *(const ump_radix_args *)job->arguments;
    cub::DoubleBuffer<uint32_t> keys(args.radix.pairs.keys, args.radix.spare.keys);
    cub::DoubleBuffer<uint32_t> values(args.radix.pairs.values, args.radix.spare.values);
    size_t bytes = 0;
    auto sort = [&](void *room) {
        return cub::DeviceRadixSort::SortPairs(room, bytes, keys, values, job->end_word, 0,
                                               (int)args.bits, job->stream);
    };
    cudaError_t error = sort(nullptr);

    /* CUB does not itself refuse too little room. */
    if (!error)
        error = bytes <= args.room_bytes ? sort(args.radix.room) : cudaErrorInvalidValue;
    if (!error)
        error = settle(keys, args.ends_in_spare, job);
    if (!error)
        error = settle(values, args.ends_in_spare, job);
    if (error)
        (void)cudaGetLastError();
    return error;
}
