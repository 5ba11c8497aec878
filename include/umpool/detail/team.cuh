/* The GPU side of UMP_TEAM: a block for each slot, with nodes in place. */
#ifndef UMPOOL_DETAIL_TEAM_CUH
#define UMPOOL_DETAIL_TEAM_CUH

#include <umpool/detail/queue_kernel.cuh>

namespace ump_detail
{

template <unsigned threads, class Body, class Node, class Args>
__global__ void __launch_bounds__(threads)
    team_kernel(const __grid_constant__ ump_job_ job, Args args)
{
    /* A pool can have more slots than a grid has blocks. */
    for (uint64_t slot = (uint64_t)job.begin + blockIdx.x; slot < job.end; slot += gridDim.x) {
        const ump_ref ref = (ump_ref)slot;

        if (job.visit[ref / 32] >> ref % 32 & 1) {
            Body::run(UMP_VISITED_(Node, job.view[0], ref), args, ref, &job.view[0]);
            __syncthreads();
        }
    }
}

template <unsigned threads> struct team_of {
    template <class Body, class Node, class Args> static int launch(const ump_job_ &job)
    {
        constexpr unsigned most_words = 1u << 20;
        const unsigned words = ump_words_for_(job.end - job.begin);

        return queue_kernel(team_kernel<threads, Body, Node, Args>,
                            32 * (words < most_words ? words : most_words), threads, job.stream,
                            job, *(const Args *)job.arguments);
    }
};

} // namespace ump_detail

#endif
