#include "csr_bare.h"

#include <cub/block/block_reduce.cuh>

constexpr unsigned threads = 256;

template <unsigned lanes>
static __global__ void gather(const uint32_t *__restrict__ starts,
                              const uint32_t *__restrict__ sources,
                              const double *__restrict__ shares, double *inflows, uint32_t rows)
{
    const size_t row = ((size_t)blockIdx.x * threads + threadIdx.x) / lanes;
    double sum = 0;

    if (row < rows) {
        const uint32_t end = starts[row + 1];

#pragma unroll 4
        for (uint32_t at = starts[row] + threadIdx.x % lanes; at < end; at += lanes)
            sum += shares[sources[at]];
    }
    for (unsigned half = lanes / 2; half; half /= 2)
        sum += __shfl_down_sync(~0u, sum, half, lanes);
    if (row < rows && threadIdx.x % lanes == 0)
        inflows[row] = sum;
}

static __global__ void settle(csr g, double base)
{
    using reduce = cub::BlockReduce<double, threads>;
    __shared__ reduce::TempStorage storage[2];
    const uint32_t v = blockIdx.x * threads + threadIdx.x;
    double change = 0, dangling = 0;

    if (v < g.vertices) {
        const double rank = base + DAMPING * g.inflows[v];
        const uint32_t out_degree = g.out_degrees[v];

        change = fabs(rank - g.ranks[v]);
        dangling = out_degree ? 0 : rank;
        g.ranks[v] = rank;
        g.shares[v] = out_degree ? rank / out_degree : 0;
    }
    change = reduce(storage[0]).Sum(change);
    dangling = reduce(storage[1]).Sum(dangling);
    if (threadIdx.x == 0) {
        atomicAdd(&g.totals->change, change);
        atomicAdd(&g.totals->dangling, dangling);
    }
}

int csr_gather(csr g, unsigned lanes)
{
    const auto kernel = lanes == 1 ? gather<1> : lanes == 8 ? gather<8> : gather<32>;

    kernel<<<(g.vertices - 1) / (threads / lanes) + 1, threads>>>(g.starts, g.sources, g.shares,
                                                                  g.inflows, g.vertices);
    return cudaGetLastError();
}

int csr_settle(csr g, double base)
{
    settle<<<(g.vertices - 1) / threads + 1, threads>>>(g, base);
    return cudaGetLastError();
}
