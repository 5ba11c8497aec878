/* CUB's histogram drops the outliers, and its scratch is the bins times the blocks. */
#include "algo/search_steps.h"

using namespace ump_detail;

constexpr uint32_t block_ranks = 32 * block_threads;

static __global__ void __launch_bounds__(block_threads) histogram_kernel(binning t, uint32_t length)
{
    __shared__ uint32_t own[PRIVATE_COUNTS];
    const uint32_t kept = min(FIRST_BIN + t.bins, (uint32_t)PRIVATE_COUNTS);
    const uint32_t start = blockIdx.x * block_ranks, ranks = min(length - start, block_ranks);

    for (uint32_t i = threadIdx.x; i < kept; i += block_threads)
        own[i] = 0;
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < ranks; i += block_threads) {
        const uint32_t count = count_for(&t, start + i);

        if (count < PRIVATE_COUNTS)
            atomicAdd(&own[count], 1u);
        else
            atomicAdd(&t.counts[count], 1u);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < kept; i += block_threads)
        if (own[i])
            atomicAdd(&t.counts[i], own[i]);
}

int ump_histogram_count_on_gpu(const ump_job_ *job)
{
    return queue_kernel(histogram_kernel, (job->end - 1) / block_ranks + 1, block_threads,
                        job->stream, *(const binning *)job->arguments, job->end);
}
