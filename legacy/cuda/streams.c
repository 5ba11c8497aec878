/* Stream callbacks and captures, during which the heap must hold back its own CUDA calls. */
#include "legacy/cuda/hook.h"

#include <stdatomic.h>
#include <stdlib.h>

struct callback {
    cudaHostFn_t function;        /* one of */
    cudaStreamCallback_t or_this; /* these two */
    void *data;
    bool replayed;         /* it is in a graph, which may run it any number of times */
    struct callback *next; /* of those */
};

static void run(cudaStream_t stream, cudaError_t status, void *data)
{
    struct callback *callback = data;

    ump_heap_in_callback_(true);
    if (callback->function)
        callback->function(callback->data);
    else
        callback->or_this(stream, status, callback->data);
    ump_heap_in_callback_(false);
    if (!callback->replayed)
        free(callback);
}

static void run_function(void *data)
{
    run(NULL, cudaSuccess, data);
}

/* NULL if it cannot be wrapped. Then CUDA gets the program's own arguments. */
static struct callback *wrap(struct callback callback, cudaStream_t stream)
{
    static struct callback *_Atomic kept; /* so that leak checkers stay quiet */
    struct callback *copy = callback.function || callback.or_this ? malloc(sizeof *copy) : NULL;

    if (!copy)
        return NULL;
    *copy = callback;
    copy->replayed = ump_hooks_is_capturing(stream);
    if (copy->replayed)
        copy->next = atomic_exchange(&kept, copy);
    ump_heap_expect_callback_();
    return copy;
}

/* Once queued, the callback may have run and freed its record already. */
static cudaError_t queued(cudaError_t result, struct callback *callback)
{
    if (result != cudaSuccess && !callback->replayed)
        free(callback);
    return result;
}

static cudaError_t begun(cudaError_t result)
{
    if (result != cudaSuccess)
        ump_heap_capturing_(-1);
    return result;
}

static cudaError_t ended(cudaError_t result)
{
    if (result == cudaSuccess || result == cudaErrorStreamCaptureInvalidated ||
        result == cudaErrorStreamCaptureUnjoined)
        ump_heap_capturing_(-1);
    return result;
}

#define STREAM_CALLS(suffix, zero)                                                                 \
    HOOK(cudaLaunchHostFunc##suffix, cudaStream_t stream, cudaHostFn_t function, void *data)       \
    {                                                                                              \
        struct callback *callback = wrap((struct callback){ .function = function, .data = data },  \
                                         or_default(stream, zero));                                \
                                                                                                   \
        if (!callback)                                                                             \
            return real_cudaLaunchHostFunc##suffix(stream, function, data);                        \
        return queued(real_cudaLaunchHostFunc##suffix(stream, run_function, callback), callback);  \
    }                                                                                              \
    HOOK(cudaStreamAddCallback##suffix, cudaStream_t stream, cudaStreamCallback_t function,        \
         void *data, unsigned flags)                                                               \
    {                                                                                              \
        struct callback *callback = wrap((struct callback){ .or_this = function, .data = data },   \
                                         or_default(stream, zero));                                \
                                                                                                   \
        if (!callback)                                                                             \
            return real_cudaStreamAddCallback##suffix(stream, function, data, flags);              \
        return queued(real_cudaStreamAddCallback##suffix(stream, run, callback, flags), callback); \
    }                                                                                              \
    HOOK(cudaStreamBeginCapture##suffix, cudaStream_t stream, enum cudaStreamCaptureMode mode)     \
    {                                                                                              \
        ump_heap_capturing_(1);                                                                    \
        return begun(real_cudaStreamBeginCapture##suffix(stream, mode));                           \
    }                                                                                              \
    HOOK(cudaStreamBeginCaptureToGraph##suffix, cudaStream_t stream, cudaGraph_t graph,            \
         const void *nodes, const void *edges, size_t count, enum cudaStreamCaptureMode mode)      \
    {                                                                                              \
        ump_heap_capturing_(1);                                                                    \
        return begun(                                                                              \
            real_cudaStreamBeginCaptureToGraph##suffix(stream, graph, nodes, edges, count, mode)); \
    }                                                                                              \
    HOOK(cudaStreamEndCapture##suffix, cudaStream_t stream, cudaGraph_t *graph)                    \
    {                                                                                              \
        return ended(real_cudaStreamEndCapture##suffix(stream, graph));                            \
    }
FOR_BOTH_DEFAULTS(STREAM_CALLS, _ptsz)
