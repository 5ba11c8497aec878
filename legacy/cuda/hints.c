/* The program's own hints, on pointers that would have been managed allocations. */
#include "legacy/cuda/hook.h"

/*
 * CUDA 12 and 13 give these names different arguments after the size. Each fits one integer
 * register, so passing three registers on serves both.
 */
#define HINT(name)                                                                       \
    HOOK(name, const void *pointer, size_t bytes, uintptr_t a, uintptr_t b, uintptr_t c) \
    {                                                                                    \
        if (ump_heap_owns(pointer) && !ump_heap_is_managed_(pointer))                    \
            return cudaSuccess;                                                          \
        return real_##name(pointer, bytes, a, b, c);                                     \
    }

HINT(cudaMemAdvise)
HINT(cudaMemAdvise_v2)

static bool any_in_heap(void *const *pointers, size_t count)
{
    for (size_t i = 0; pointers && i < count; i++)
        if (ump_heap_owns(pointers[i]))
            return true;
    return false;
}

/* A discard would take a block's neighbours with it. Batches are only hints, so they are dropped.
 */
#define PLACED_BATCH(name)                                                                      \
    HOOK(name, void **pointers, size_t *sizes, size_t count, void *places, size_t *firsts,      \
         size_t place_count, unsigned long long flags, cudaStream_t stream)                     \
    {                                                                                           \
        if (any_in_heap(pointers, count))                                                       \
            return cudaSuccess;                                                                 \
        return real_##name(pointers, sizes, count, places, firsts, place_count, flags, stream); \
    }

/* Attaching acts on a whole allocation, and every stream can reach the heap already. */
#define STREAM_HINTS(suffix, zero)                                                           \
    HINT(cudaMemPrefetchAsync##suffix)                                                       \
    HINT(cudaMemPrefetchAsync_v2##suffix)                                                    \
    PLACED_BATCH(cudaMemPrefetchBatchAsync##suffix)                                          \
    PLACED_BATCH(cudaMemDiscardAndPrefetchBatchAsync##suffix)                                \
    HOOK(cudaMemDiscardBatchAsync##suffix, void **pointers, size_t *sizes, size_t count,     \
         unsigned long long flags, cudaStream_t stream)                                      \
    {                                                                                        \
        if (any_in_heap(pointers, count))                                                    \
            return cudaSuccess;                                                              \
        return real_cudaMemDiscardBatchAsync##suffix(pointers, sizes, count, flags, stream); \
    }                                                                                        \
    HOOK(cudaStreamAttachMemAsync##suffix, cudaStream_t stream, void *pointer, size_t bytes, \
         unsigned flags)                                                                     \
    {                                                                                        \
        if (ump_heap_owns(pointer))                                                          \
            return cudaSuccess;                                                              \
        return real_cudaStreamAttachMemAsync##suffix(stream, pointer, bytes, flags);         \
    }
FOR_BOTH_DEFAULTS(STREAM_HINTS, _ptsz)
