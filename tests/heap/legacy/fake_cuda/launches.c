/* The launch calls, which the double lacks. Here a kernel is a struct kernel. */
#include "tests/heap/legacy/fake_cuda/scene.h"

#include <stddef.h>

struct payload {
    void (*run)(void *data);
    void *data;
};

static void run(const void *queued)
{
    const struct payload *payload = queued;

    payload->run(payload->data);
}

static cudaError_t queue(const void *function, void **arguments, cudaStream_t stream)
{
    const struct kernel *kernel = function;
    const struct payload payload = { kernel->run, *(void **)arguments[0] };
    const struct dbl_range touched = { payload.data, 1 };

    return dbl_launch(stream, "test", run, &payload, sizeof payload, &touched, 1);
}

#define DEFINE(name, symbol, zero)                                                               \
    cudaError_t name(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, \
                     cudaStream_t stream) __asm__(symbol);                                       \
    cudaError_t name(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, \
                     cudaStream_t stream)                                                        \
    {                                                                                            \
        (void)grid, (void)block, (void)shared;                                                   \
        return queue(kernel, arguments, stream ? stream : (zero));                               \
    }

DEFINE(launch_12, "cudaLaunchKernel", cudaStreamLegacy)
DEFINE(launch_13, "__cudaLaunchKernel", cudaStreamLegacy)
DEFINE(launch_12_per_thread, "cudaLaunchKernel_ptsz", cudaStreamPerThread)
DEFINE(launch_13_per_thread, "__cudaLaunchKernel_ptsz", cudaStreamPerThread)
