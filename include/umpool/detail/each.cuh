/* The GPU side of UMP_EACH: a thread for each slot, with nodes in place. */
#ifndef UMPOOL_DETAIL_EACH_CUH
#define UMPOOL_DETAIL_EACH_CUH

#include <umpool/detail/queue_kernel.cuh>

namespace ump_detail
{

template <class Body, class Node, class Args>
__global__ void __launch_bounds__(block_threads)
    each_kernel(const __grid_constant__ ump_job_ job, Args args)
{
    const unsigned word = job.begin / 32 + blockIdx.x * block_warps + threadIdx.x / 32;
    const ump_ref ref = word * 32 + threadIdx.x % 32;

    if (word < ump_words_for_(job.end) && (job.visit[word] >> ref % 32 & 1))
        Body::run(UMP_VISITED_(Node, job.view[0], ref), args, ref, &job.view[0]);
}

template <class Body, class Node, class Args> int launch_each(const ump_job_ &job)
{
    return queue_kernel(each_kernel<Body, Node, Args>,
                        blocks_for(ump_words_for_(job.end - job.begin), block_warps), block_threads,
                        job.stream, job, *(const Args *)job.arguments);
}

} // namespace ump_detail

#endif
