/* For the steps that launch kernels of their own. */
#pragma once

#include "model.h"

#ifdef __CUDACC__
/* False without a GPU, and also if the program was not relinked. */
static inline bool gpu_reaches(const void *block)
{
    cudaPointerAttributes attributes;

    return cudaPointerGetAttributes(&attributes, block) == cudaSuccess &&
           attributes.type != cudaMemoryTypeUnregistered;
}

static inline void finish_kernels(void)
{
    cudaError_t error = cudaGetLastError();

    if (error == cudaSuccess)
        error = cudaDeviceSynchronize();
    if (error != cudaSuccess)
        errx(EXIT_FAILURE, "a kernel failed: %s", cudaGetErrorString(error));
}
#endif
