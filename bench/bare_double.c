/* bare.cu for the cudart double, so that the tests run the GPU groups without a GPU. */
#include "kernels.h"
#include "tests/fake_cuda/double.h"

#include <stdlib.h>

static void run(const void *payload)
{
    const struct dbl_range *range = payload;
    struct zone *zones = (struct zone *)range->pointer;
    /* The test of the benchmark's own checks asks for a kernel that misses its last node. */
    const size_t count = range->bytes / sizeof *zones - (getenv("BENCH_MISS_A_NODE") != NULL);

    for (size_t i = 0; i < count; i++)
        move(&zones[i].motion, TIME_STEP);
}

int bare_advance(struct zone *zones, size_t count, unsigned launches, cudaStream_t stream)
{
    const struct dbl_range range = { zones, count * sizeof *zones };
    cudaError_t error = cudaSuccess;

    for (unsigned i = 0; i < launches && error == cudaSuccess; i++)
        error = dbl_launch(stream, "bare", run, &range, sizeof range, &range, 1);
    return (int)error;
}
