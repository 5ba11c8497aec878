/* Launches and synchronisations, around which the heap's policy runs. */
#include "legacy/cuda/hook.h"

int ump_hooks_device(void)
{
    int device;

    return cudaGetDevice(&device) == cudaSuccess ? device : -1;
}

/* If asking fails, so will the call that the program is making, with the same error. */
bool ump_hooks_is_capturing(cudaStream_t stream)
{
    enum cudaStreamCaptureStatus status;

    return cudaStreamIsCapturing(stream, &status) != cudaSuccess ||
           status != cudaStreamCaptureStatusNone;
}

struct launch {
    int device;
    cudaStream_t stream;
    bool captured;
    cudaError_t refusal;
};

static struct launch launching(cudaStream_t stream)
{
    const int device = ump_hooks_device();
    const bool captured = device >= 0 && ump_hooks_is_capturing(stream);
    const int error = ump_heap_launching_(device, stream, captured);

    return (struct launch){ device, stream, captured, ump_hooks_refuse((cudaError_t)error) };
}

static cudaError_t launched(const struct launch *launch, cudaError_t result)
{
    if (result == cudaSuccess && !launch->captured)
        ump_heap_launched_(launch->device, launch->stream);
    return result;
}

/* A hook's body, which makes `call` unless the heap refuses it. */
#define LAUNCH(stream, call)                        \
    const struct launch launch = launching(stream); \
    return launch.refusal ? launch.refusal : launched(&launch, call)

cudaError_t ump_hooks_waited(cudaError_t result, enum ump_waited_ what, cudaStream_t stream)
{
    if (result != cudaSuccess)
        return result;
    ump_heap_waited_(what, ump_hooks_device(), stream);
    return ump_hooks_report_refusal();
}

#define KERNEL_LAUNCH(name, symbol, zero)                                              \
    HOOK_AS(name, symbol, const void *kernel, dim3 grid, dim3 block, void **arguments, \
            size_t shared, cudaStream_t stream)                                        \
    {                                                                                  \
        LAUNCH(or_default(stream, zero),                                               \
               real_##name(kernel, grid, block, arguments, shared, stream));           \
    }

/* The first is what <<<>>> calls from CUDA 13 on, and the second what it called before. */
#define LAUNCHES(suffix, zero)                                                                \
    KERNEL_LAUNCH(nvcc_cudaLaunchKernel##suffix, "__cudaLaunchKernel" #suffix, zero)          \
    KERNEL_LAUNCH(cudaLaunchKernel##suffix, "cudaLaunchKernel" #suffix, zero)                 \
    KERNEL_LAUNCH(cudaLaunchCooperativeKernel##suffix, "cudaLaunchCooperativeKernel" #suffix, \
                  zero)                                                                       \
    HOOK(cudaLaunchKernelExC##suffix, const cudaLaunchConfig_t *config, const void *kernel,   \
         void **arguments)                                                                    \
    {                                                                                         \
        if (!config)                                                                          \
            return real_cudaLaunchKernelExC##suffix(config, kernel, arguments);               \
                                                                                              \
        LAUNCH(or_default(config->stream, zero),                                              \
               real_cudaLaunchKernelExC##suffix(config, kernel, arguments));                  \
    }                                                                                         \
    HOOK(cudaGraphLaunch##suffix, cudaGraphExec_t graph, cudaStream_t stream)                 \
    {                                                                                         \
        LAUNCH(or_default(stream, zero), real_cudaGraphLaunch##suffix(graph, stream));        \
    }
FOR_BOTH_DEFAULTS(LAUNCHES, _ptsz)

/* A query must not block, so it never brings the heap home. */
#define STREAM_WAITS(suffix, zero)                                                              \
    HOOK(cudaStreamSynchronize##suffix, cudaStream_t stream)                                    \
    {                                                                                           \
        ump_heap_waiting_();                                                                    \
        return ump_hooks_waited(real_cudaStreamSynchronize##suffix(stream), UMP_WAITED_STREAM_, \
                                or_default(stream, zero));                                      \
    }                                                                                           \
    HOOK(cudaStreamQuery##suffix, cudaStream_t stream)                                          \
    {                                                                                           \
        return ump_hooks_waited(real_cudaStreamQuery##suffix(stream), UMP_WAITED_SOME_, NULL);  \
    }
FOR_BOTH_DEFAULTS(STREAM_WAITS, _ptsz)

HOOK(cudaDeviceSynchronize, void)
{
    ump_heap_waiting_();
    return ump_hooks_waited(real_cudaDeviceSynchronize(), UMP_WAITED_DEVICE_, NULL);
}

OWN_HOOK(cudaThreadSynchronize, void)
{
    return ump_hook_cudaDeviceSynchronize();
}

HOOK(cudaEventSynchronize, cudaEvent_t event)
{
    return ump_hooks_waited(real_cudaEventSynchronize(event), UMP_WAITED_SOME_, NULL);
}

HOOK(cudaEventQuery, cudaEvent_t event)
{
    return ump_hooks_waited(real_cudaEventQuery(event), UMP_WAITED_SOME_, NULL);
}
