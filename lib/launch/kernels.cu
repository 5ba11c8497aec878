/* The GPU side of this folder's steps, and of ump_sum. */
#include "launch/check_steps.h"
#include "launch/free_list_steps.h"
#include "launch/sum.h"

#include <cub/block/block_reduce.cuh>

using namespace ump_detail;

static __global__ void __launch_bounds__(block_threads)
    sum_kernel(ump_view view, unsigned end_word, ump_sum_args args)
{
    using reduce = cub::BlockReduce<ump_total, block_threads>;
    __shared__ reduce::TempStorage storage;
    const unsigned first = blockIdx.x * args.words_per_part, lane = threadIdx.x % 32;
    const unsigned end = min(first + args.words_per_part, end_word);
    ump_total total = {};

#pragma unroll 4
    for (unsigned word = first + threadIdx.x / 32; word < end; word += block_warps)
        if (view.live[word] >> lane & 1)
            ump_total_add(&total, view.base + (size_t)(word * 32 + lane) * view.stride, args.field);
    total = reduce(storage).Reduce(total,
                                   [](ump_total a, ump_total b) { return ump_total_plus(a, b); });
    if (threadIdx.x == 0)
        args.totals[blockIdx.x] = total;
}

int ump_sum_on_gpu(const ump_job_ *job)
{
    const ump_sum_args args = *(const ump_sum_args *)job->arguments;

    return queue_kernel(sum_kernel, blocks_for(ump_words_for_(job->end), args.words_per_part),
                        block_threads, job->stream, job->view[0], ump_words_for_(job->end), args);
}
