/* The trials group's baselines: the example's sort, step for step, with no part of umpool. */
#include "trials_bare.h"

/* A toolkit may be installed without cuRAND. */
#if __has_include(<curand_kernel.h>)
#include <curand_kernel.h>

const bool bare_has_curand = true;

constexpr unsigned threads = 256, values = 100;

/* Philox's words in order, without the spare block that cuRAND's own state computes ahead. */
struct words {
    uint4 counter, rest;
    uint2 key;
    unsigned left;

    __device__ unsigned next()
    {
        if (!left) {
            rest = curand_Philox4x32_10(counter, key);
            counter.x++;
            left = 4;
        }

        const unsigned word = rest.x;

        rest = make_uint4(rest.y, rest.z, rest.w, 0);
        left--;
        return word;
    }

    __device__ unsigned value()
    {
        for (;;) {
            const uint64_t product = (uint64_t)next() * values;

            if ((unsigned)product >= (0u - values) % values)
                return (unsigned)(product >> 32);
        }
    }
};

/* A column of each array is one thread's, so no two share a bank. Row 0 is the list's head. */
static __global__ void __launch_bounds__(threads) in_shared_memory(bare_trials trials)
{
    __shared__ unsigned value[BARE_MOST_LENGTH + 1][threads], link[BARE_MOST_LENGTH + 1][threads];
    __shared__ unsigned bins[BARE_BINS];
    const unsigned me = threadIdx.x;
    const uint2 key = make_uint2((unsigned)trials.seed, (unsigned)(trials.seed >> 32));

    if (me < BARE_BINS)
        bins[me] = 0;
    __syncthreads();
    for (unsigned trial = blockIdx.x * threads + me; trial < trials.count;
         trial += gridDim.x * threads) {
        words random = { make_uint4(0, 0, trial, 0), {}, key, 0 };
        unsigned swaps = 0;

        for (unsigned i = 1; i <= trials.length; i++) {
            value[i][me] = random.value();
            link[i][me] = i - 1;
        }
        link[0][me] = trials.length;
        for (unsigned unsorted = trials.length; unsorted > 1; unsorted--) {
            unsigned before = 0, at = link[0][me], carried = value[at][me];

            for (unsigned i = 1; i < unsorted; i++) {
                const unsigned next = link[at][me], other = value[next][me];

                if (carried > other) {
                    link[at][me] = link[next][me];
                    link[next][me] = at;
                    link[before][me] = next;
                    before = next;
                    swaps++;
                } else {
                    before = at;
                    at = next;
                    carried = other;
                }
            }
        }
        atomicAdd(&bins[swaps], 1);
    }
    __syncthreads();
    if (me < BARE_BINS)
        atomicAdd(&trials.bins[me], bins[me]);
}

/* The usual prototype: a thread for each list, whose nodes were all allocated beforehand. */
static __global__ void in_global_memory(bare_trials trials)
{
    const unsigned trial = blockIdx.x * threads + threadIdx.x;
    bare_node *head = trials.nodes + (size_t)trial * trials.length;
    unsigned swaps = 0;
    curandState random;

    if (trial >= trials.count)
        return;
    curand_init(trials.seed, trial, 0, &random);
    for (unsigned i = 0; i < trials.length; i++)
        head[i] = { curand(&random) % values, i + 1 < trials.length ? &head[i + 1] : NULL };
    for (unsigned unsorted = trials.length; unsorted > 1; unsorted--) {
        bare_node *before = NULL, *at = head;

        for (unsigned i = 1; i < unsorted; i++) {
            bare_node *next = at->next;

            if (at->value > next->value) {
                at->next = next->next;
                next->next = at;
                if (before)
                    before->next = next;
                else
                    head = next;
                before = next;
                swaps++;
            } else {
                before = at;
                at = next;
            }
        }
    }
    atomicAdd(&trials.bins[swaps], 1);
}

int bare_sort_lists(bare_trials trials, cudaStream_t stream)
{
    int device = 0, multiprocessors = 0, blocks = 0;

    if (trials.nodes) {
        in_global_memory<<<(trials.count - 1) / threads + 1, threads, 0, stream>>>(trials);
        return cudaGetLastError();
    }
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, in_shared_memory, threads, 0);
    in_shared_memory<<<blocks * multiprocessors, threads, 0, stream>>>(trials);
    return cudaGetLastError();
}

#else

const bool bare_has_curand = false;

int bare_sort_lists(bare_trials, cudaStream_t)
{
    return cudaErrorNotSupported;
}

#endif
