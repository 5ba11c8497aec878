#include "launch/prefix.h"

#include <cub/device/device_scan.cuh>

int ump_prefix_sum_on_gpu(const ump_job_ *job)
{
    ump_prefix_args args = *(const ump_prefix_args *)job->arguments;

    return cub::DeviceScan::ExclusiveSum(args.scratch, args.scratch_bytes, args.counts, job->end,
                                         job->stream);
}
