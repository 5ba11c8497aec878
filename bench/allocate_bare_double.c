/* allocate_bare.cu for the cudart double, whose kernels use the host's malloc. */
#include "allocate_kernels.h"
#include "tests/fake_cuda/double.h"

#include <stdlib.h>

struct work {
    struct parcel *parcels; /* NULL for malloc and free */
    uint32_t *counter, count;
};

static void run(const void *payload)
{
    const struct work *work = payload;

    for (uint32_t i = getenv("BENCH_MISS_A_NODE") != NULL; i < work->count; i++) {
        struct parcel *made = work->parcels ? &work->parcels[*work->counter] : malloc(sizeof *made);

        if (!made)
            continue;
        *made = parcel_of(i + 1);
        ++*work->counter;
        if (!work->parcels)
            free(made);
    }
}

int bare_count_out(struct parcel *parcels, uint32_t *counter, uint32_t count, cudaStream_t stream)
{
    const struct work work = { parcels, counter, count };

    return (int)dbl_launch(stream, "bare", run, &work, sizeof work, NULL, 0);
}

int bare_malloc_and_free(uint32_t *counter, uint32_t count, cudaStream_t stream)
{
    return bare_count_out(NULL, counter, count, stream);
}

int bare_size_heap(size_t bytes)
{
    (void)bytes;
    return cudaSuccess;
}
