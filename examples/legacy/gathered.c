/* Step 2: the list is gathered once, so that no thread has to walk it. */
#include "cells.h"
#include "gpu.h"
#include <umpool.h>

#ifdef __CUDACC__
static __global__ void advance_all(void **cells, size_t count)
{
    const size_t i = blockIdx.x * blockDim.x + threadIdx.x;

    if (i < count)
        advance((struct cell *)cells[i]);
}
#endif

static void advance_gathered(struct run *run, void **cells, size_t count)
{
#ifdef __CUDACC__
    if (gpu_reaches(cells)) {
        for (int t = 0; t < run->steps; t++)
            advance_all<<<(count + 127) / 128, 128>>>(cells, count);
        finish_kernels();
        run->place = "GPU";
        return;
    }
#endif
    for (int t = 0; t < run->steps; t++)
        for (size_t i = 0; i < count; i++)
            advance((struct cell *)cells[i]);
}

static void simulate(struct run *run, struct cell *head)
{
    const struct ump_pointer_list list = UMP_POINTER_LIST(struct cell, next, &head);
    void **cells;
    size_t count;

    if (ump_pointers_check(&list, NULL) || ump_pointers_gather(&list, &cells, &count))
        errx(EXIT_FAILURE, "%s", ump_last_message());
    advance_gathered(run, cells, count);
    ump_free(cells);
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
