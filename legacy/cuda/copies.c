/*
 * Copies. CUDA has finished with a pageable buffer when a copy returns, and programs rely on that.
 * The heap is not pageable, so here the copy is waited for.
 */
#include "legacy/cuda/hook.h"

/* A pointer that was managed passed for either side, and a mapped one does not. */
static enum cudaMemcpyKind direction(const void *to, const void *from, enum cudaMemcpyKind kind)
{
    bool valid = (unsigned)kind <= cudaMemcpyDefault;

    return valid && (ump_heap_owns(to) || ump_heap_owns(from)) ? cudaMemcpyDefault : kind;
}

static bool was_pageable(const void *address)
{
    return ump_heap_owns(address) && !ump_hooks_is_registered(address);
}

static cudaError_t after_async(cudaError_t result, const void *to, const void *from,
                               cudaStream_t stream)
{
    if (result != cudaSuccess || !(was_pageable(to) || was_pageable(from)) ||
        ump_hooks_is_capturing(stream))
        return result;
    return ump_hooks_waited(cudaStreamSynchronize(stream), UMP_WAITED_SOME_, NULL);
}

/* With managed memory, CUDA may take a copy for one within the device, and not wait for it. */
static cudaError_t after_copy(cudaError_t result, const void *to, const void *from,
                              enum cudaMemcpyKind kind, cudaStream_t stream)
{
    bool ours = ump_heap_owns(to) || ump_heap_owns(from);

    if (result == cudaSuccess && ours)
        result = cudaStreamSynchronize(stream);
    if (!ours && kind == cudaMemcpyDeviceToDevice)
        return result;

    /* Only a copy towards the host is sure to have waited for the stream. */
    bool waited = ours || kind == cudaMemcpyDeviceToHost;

    return ump_hooks_waited(result, waited ? UMP_WAITED_STREAM_ : UMP_WAITED_SOME_, stream);
}

#define LIST(...) __VA_ARGS__

/* One kind of copy, blocking and not. The arguments of both are followed by the direction. */
#define COPY(name, blocking, async, zero, to, from, parameters, arguments)                        \
    HOOK(name##blocking, LIST parameters, enum cudaMemcpyKind kind)                               \
    {                                                                                             \
        ump_heap_waiting_();                                                                      \
        return after_copy(real_##name##blocking(LIST arguments, direction(to, from, kind)), to,   \
                          from, kind, zero);                                                      \
    }                                                                                             \
    HOOK(name##async, LIST parameters, enum cudaMemcpyKind kind, cudaStream_t stream)             \
    {                                                                                             \
        return after_async(real_##name##async(LIST arguments, direction(to, from, kind), stream), \
                           to, from, or_default(stream, zero));                                   \
    }

#define COPIES(blocking, async, zero)                                                              \
    COPY(cudaMemcpy, blocking, async, zero, to, from, (void *to, const void *from, size_t bytes),  \
         (to, from, bytes))                                                                        \
    COPY(cudaMemcpy2D, blocking, async, zero, to, from,                                            \
         (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,            \
          size_t height),                                                                          \
         (to, to_pitch, from, from_pitch, width, height))                                          \
    COPY(cudaMemcpyToSymbol, blocking, async, zero, NULL, from,                                    \
         (const void *symbol, const void *from, size_t bytes, size_t offset),                      \
         (symbol, from, bytes, offset))                                                            \
    COPY(cudaMemcpyFromSymbol, blocking, async, zero, to, NULL,                                    \
         (void *to, const void *symbol, size_t bytes, size_t offset), (to, symbol, bytes, offset)) \
    COPY(cudaMemcpyToArray, blocking, async, zero, NULL, from,                                     \
         (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes),                     \
         (to, x, y, from, bytes))                                                                  \
    COPY(cudaMemcpyFromArray, blocking, async, zero, to, NULL,                                     \
         (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes),                     \
         (to, from, x, y, bytes))                                                                  \
    COPY(cudaMemcpy2DToArray, blocking, async, zero, NULL, from,                                   \
         (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,        \
          size_t height),                                                                          \
         (to, x, y, from, pitch, width, height))                                                   \
    COPY(cudaMemcpy2DFromArray, blocking, async, zero, to, NULL,                                   \
         (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,        \
          size_t height),                                                                          \
         (to, pitch, from, x, y, width, height))                                                   \
    HOOK(cudaMemcpy3D##blocking, const struct cudaMemcpy3DParms *copy)                             \
    {                                                                                              \
        ump_heap_waiting_();                                                                       \
                                                                                                   \
        cudaError_t result = real_cudaMemcpy3D##blocking(copy);                                    \
                                                                                                   \
        return copy ? after_copy(result, copy->dstPtr.ptr, copy->srcPtr.ptr, copy->kind, zero)     \
                    : result;                                                                      \
    }                                                                                              \
    HOOK(cudaMemcpy3D##async, const struct cudaMemcpy3DParms *copy, cudaStream_t stream)           \
    {                                                                                              \
        cudaError_t result = real_cudaMemcpy3D##async(copy, stream);                               \
                                                                                                   \
        stream = or_default(stream, zero);                                                         \
        return copy ? after_async(result, copy->dstPtr.ptr, copy->srcPtr.ptr, stream) : result;    \
    }

COPIES(, Async, cudaStreamLegacy)
COPIES(_ptds, Async_ptsz, cudaStreamPerThread)
