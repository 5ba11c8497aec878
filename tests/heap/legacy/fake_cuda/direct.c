/* Not relinked, so no launch can be refused: memory that kernels cannot reach is not given out. */
#include "tests/fake_cuda/double.h"
#include <errno.h>
#include <umpool/heap.h>

int main(void)
{
    dbl_fail_named("cudaMallocManaged", 0, cudaErrorMemoryAllocation);
    dbl_fail_named("cudaHostRegister", 0, cudaErrorMemoryAllocation);
    if (ump_malloc(24) || errno != ENOMEM)
        return 1;
    dbl_fail_named("cudaHostRegister", 0, cudaSuccess);
    return ump_malloc(24) && dbl_counters().registered_bytes ? 0 : 2;
}
