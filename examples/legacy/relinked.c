/* Step 1: with the flags of umpool-legacy, a kernel follows the pointers that malloc gave. */
#include "cells.h"
#include "gpu.h"

#ifdef __CUDACC__
static __global__ void advance_all(struct cell *cell)
{
    for (unsigned hops = blockIdx.x * blockDim.x + threadIdx.x; cell && hops; hops--)
        cell = cell->next;
    if (cell)
        advance(cell);
}
#endif

static void simulate(struct run *run, struct cell *head)
{
#ifdef __CUDACC__
    if (gpu_reaches(head)) {
        for (int t = 0; t < run->steps; t++)
            advance_all<<<(run->cells + 127) / 128, 128>>>(head);
        finish_kernels();
        run->place = "GPU";
        return;
    }
#endif
    for (int t = 0; t < run->steps; t++)
        for (struct cell *cell = head; cell; cell = cell->next)
            advance(cell);
}

int main(int argc, char **argv)
{
    struct run run = begin_run(argc, argv);
    struct cell *head = build(run.cells);

    run.built = now();
    simulate(&run, head);
    report(run, result_of(head));
    destroy(head);
    return 0;
}
