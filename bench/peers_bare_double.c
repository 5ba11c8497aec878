/* peers_bare.cu for the cudart double: the same results, by serial loops. */
#include "peers_bare.h"
#include "tests/fake_cuda/double.h"

#include <stdlib.h>

struct flat {
    void *beads;
    size_t count;
    enum flat_work work;
    uint32_t round;
};

int flat_create(size_t count, struct flat **flat)
{
    *flat = calloc(1, sizeof **flat);
    if (!*flat)
        return cudaErrorMemoryAllocation;
    (*flat)->count = count;
    return (int)cudaMalloc(&(*flat)->beads, count * sizeof(struct bead));
}

void flat_destroy(struct flat *flat)
{
    cudaFree(flat->beads);
    free(flat);
}

struct bead *flat_beads(struct flat *flat)
{
    return flat->beads;
}

static int by_key(const void *left, const void *right)
{
    const struct bead *a = left, *b = right;

    return (a->key > b->key) - (a->key < b->key);
}

static void run(const void *payload)
{
    const struct flat *flat = payload;
    const size_t count = flat->count - (getenv("BENCH_MISS_A_NODE") != NULL);
    struct bead *beads = flat->beads;

    for (size_t i = 0; flat->work == FLAT_MAP && i < count; i++)
        beads[i].key = key_at(beads[i].position, flat->round);
    for (size_t i = 0; flat->work == FLAT_SCAN && i < count; i++)
        beads[i].balance = beads[i].amount + (i ? beads[i - 1].balance : 0);
    if (flat->work == FLAT_SORT)
        qsort(beads, count, sizeof *beads, by_key);
}

int flat_run(struct flat *flat, enum flat_work work, uint32_t round)
{
    const struct flat call = { flat->beads, flat->count, work, round };
    const cudaError_t error = dbl_launch(NULL, "bare", run, &call, sizeof call, NULL, 0);

    return (int)(error ? error : cudaDeviceSynchronize());
}

int bare_alloc_async(void **node, size_t bytes, cudaStream_t stream)
{
    (void)stream;
    return (int)cudaMalloc(node, bytes);
}

int bare_free_async(void *node, cudaStream_t stream)
{
    const cudaError_t error = cudaStreamSynchronize(stream);

    return (int)(error ? error : cudaFree(node));
}
