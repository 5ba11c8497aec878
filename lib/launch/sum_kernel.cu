#include "launch/sum.h"

#include <cub/block/block_reduce.cuh>
#include <umpool/detail/queue_kernel.cuh>

using namespace ump_detail;

static __global__ void __launch_bounds__(block_threads)
    sum_kernel(ump_view view, unsigned end_word, ump_sum_args args)
{
    using reduce = cub::BlockReduce<double, block_threads>;
    __shared__ reduce::TempStorage storage;
    const unsigned first = blockIdx.x * args.words_per_part, lane = threadIdx.x % 32;
    const unsigned end = min(first + args.words_per_part, end_word);
    double total = 0;

#pragma unroll 4
    for (unsigned word = first + threadIdx.x / 32; word < end; word += block_warps)
        if (view.live[word] >> lane & 1)
            total += ump_field_value(UMP_VIEW_AT(const char, view, word * 32 + lane), args.field);
    total = reduce(storage).Sum(total);
    if (threadIdx.x == 0)
        args.totals[blockIdx.x] = total;
}

int ump_sum_on_gpu(const ump_job_ *job)
{
    const ump_sum_args args = *(const ump_sum_args *)job->arguments;

    return queue_kernel(sum_kernel, blocks_for(job->end_word, args.words_per_part), block_threads,
                        job->stream, job->view[0], job->end_word, args);
}
