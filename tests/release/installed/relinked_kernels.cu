/* Also valid C. BYTES comes from the build, which must pass its definitions on. */
#include <stdlib.h>

#ifdef __CUDACC__
extern "C" void *allocate_beside_kernels(void);

/* Needs the hooks, and cudart after them. */
void wait_for_kernels(void)
{
    cudaDeviceSynchronize();
}
#endif

void *allocate_beside_kernels(void)
{
    return malloc(BYTES);
}
