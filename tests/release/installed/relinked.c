/* Succeeds if malloc is redirected both here and in a file that is compiled as kernels are. */
#include <stdlib.h>
#include <umpool/heap.h>

void *allocate_beside_kernels(void);

int main(void)
{
    void *here = malloc(1), *there = allocate_beside_kernels();
    bool redirected = ump_heap_owns(here) && ump_heap_owns(there);

    free(here);
    free(there);
    return !redirected;
}
