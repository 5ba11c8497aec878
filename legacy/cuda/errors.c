/* The hooks' own errors. cudart does not know of them, and <<<>>> drops a launch's result. */
#include "legacy/cuda/hook.h"

#include <stdatomic.h>

static _Thread_local cudaError_t last_error;
static _Atomic cudaError_t refusal; /* of a launch, until the program has been told */

cudaError_t ump_hooks_fail(cudaError_t error)
{
    if (error != cudaSuccess)
        last_error = error;
    return error;
}

cudaError_t ump_hooks_refuse(cudaError_t error)
{
    if (error != cudaSuccess)
        refusal = error;
    return ump_hooks_fail(error);
}

cudaError_t ump_hooks_report_refusal(void)
{
    return refusal ? ump_hooks_fail(atomic_exchange(&refusal, cudaSuccess)) : cudaSuccess;
}

HOOK(cudaPeekAtLastError, void)
{
    return last_error ? last_error : real_cudaPeekAtLastError();
}

HOOK(cudaGetLastError, void)
{
    cudaError_t own = last_error, cudas = real_cudaGetLastError(), told = own;

    if (own == cudaSuccess)
        return cudas;
    last_error = cudaSuccess;
    atomic_compare_exchange_strong(&refusal, &told, cudaSuccess);
    return own;
}
