/* Stands in for cuda.c in a build without CUDA. */
#include "cuda/cuda.h"

const struct ump_cuda *ump_cuda_calls(void)
{
    return NULL;
}
