#include "chain.h"

#include <stdlib.h>

void *device_array(size_t bytes)
{
    void *array;

    CUDA(cudaMalloc(&array, bytes));
    return array;
}

void *device_fetch(const void *array, size_t bytes)
{
    void *copy = must_malloc(bytes);

    CUDA(cudaMemcpy(copy, array, bytes, cudaMemcpyDeviceToHost));
    return copy;
}

struct chain *chain_create(size_t count, bool shuffled)
{
    struct chain *chain = beads_create(count, shuffled);
    const size_t link_bytes = (count + 1) * sizeof *chain->links;

    chain->device_links = device_array(link_bytes);
    CUDA(cudaMemcpy(chain->device_links, chain->links, link_bytes, cudaMemcpyHostToDevice));
    CUDA(cudaStreamCreate(&chain->stream));
    return chain;
}

void chain_destroy(struct chain *chain)
{
    CUDA(cudaFree(chain->device_links));
    CUDA(cudaStreamDestroy(chain->stream));
    beads_destroy(chain);
}

struct copier {
    void *to, *from;
    size_t bytes;
    cudaStream_t stream;
};

static double time_copy(void *state)
{
    const struct copier *c = state;
    const double start = now();

    CUDA(cudaMemcpyAsync(c->to, c->from, c->bytes, cudaMemcpyDeviceToDevice, c->stream));
    CUDA(cudaStreamSynchronize(c->stream));
    return now() - start;
}

struct contestant chain_copier(const struct chain *chain)
{
    struct copier *copier = must_malloc(sizeof *copier);
    const size_t bytes = chain->count * sizeof(struct bead);

    *copier = (struct copier){ device_array(bytes), device_array(bytes), bytes, chain->stream };
    CUDA(cudaMemsetAsync(copier->from, 1, bytes, chain->stream));
    return (
        struct contestant){ .name = "device-to-device copy", .run = time_copy, .state = copier };
}

void chain_copier_finish(struct contestant *contestant)
{
    struct copier *copier = contestant->state;

    CUDA(cudaFree(copier->to));
    CUDA(cudaFree(copier->from));
    free(copier);
}
