#include "csr.h"

#include "chain.h"
#include "web_kernels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* They are written at random, so small pages would cost seconds. */
static uint32_t *zeros(size_t count)
{
    const size_t bytes = (count * sizeof(uint32_t) / HUGE_PAGE + 1) * HUGE_PAGE;
    char *words = aligned_alloc(HUGE_PAGE, bytes);

    if (!words)
        fail("no memory for %zu bytes", bytes);
    madvise(words, bytes, MADV_HUGEPAGE);
#pragma omp parallel for
    for (size_t at = 0; at < bytes; at += HUGE_PAGE)
        memset(words + at, 0, HUGE_PAGE);
    return (uint32_t *)(void *)words;
}

static uint32_t *hand_over(uint32_t *words, size_t count)
{
    uint32_t *copy = device_array(count * sizeof *words);

    CUDA(cudaMemcpy(copy, words, count * sizeof *words, cudaMemcpyHostToDevice));
    free(words);
    return copy;
}

struct csr csr_create(uint32_t vertices, uint32_t edges, uint32_t *largest_row)
{
    uint32_t *starts = zeros(vertices + 1), *sources = zeros(edges), *degrees = zeros(vertices);
    const size_t bytes = vertices * sizeof(double);

#pragma omp parallel for
    for (uint32_t e = 0; e < edges; e++) {
        ump_atomic_add_u32(&starts[target_of(e, vertices)], 1);
        ump_atomic_add_u32(&degrees[source_of(e, vertices)], 1);
    }
    *largest_row = 0;
    for (uint32_t v = 0, end = 0; v <= vertices; v++) {
        if (starts[v] > *largest_row)
            *largest_row = starts[v];
        starts[v] = end += starts[v];
    }
    /* Each row fills from its end, which leaves its start. */
#pragma omp parallel for
    for (uint32_t e = 0; e < edges; e++)
        sources[__atomic_sub_fetch(&starts[target_of(e, vertices)], 1, __ATOMIC_RELAXED)] =
            source_of(e, vertices);
    return (struct csr){ .vertices = vertices,
                         .starts = hand_over(starts, vertices + 1),
                         .sources = hand_over(sources, edges),
                         .out_degrees = hand_over(degrees, vertices),
                         .inflows = device_array(bytes),
                         .ranks = device_array(bytes),
                         .shares = device_array(bytes),
                         .totals = device_array(sizeof(struct totals)) };
}

void csr_destroy(const struct csr *csr)
{
    void *arrays[] = { csr->starts, csr->sources, csr->out_degrees, csr->inflows,
                       csr->ranks,  csr->shares,  csr->totals };

    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        CUDA(cudaFree(arrays[i]));
}

static struct totals settle(const struct csr *csr, double base)
{
    struct totals totals;

    CUDA(cudaMemsetAsync(csr->totals, 0, sizeof totals, NULL));
    CUDA(csr_settle(*csr, base));
    CUDA(cudaMemcpy(&totals, csr->totals, sizeof totals, cudaMemcpyDeviceToHost));
    return totals;
}

struct totals csr_restart(const struct csr *csr)
{
    CUDA(cudaMemsetAsync(csr->inflows, 0, csr->vertices * sizeof(double), NULL));
    CUDA(cudaMemsetAsync(csr->ranks, 0, csr->vertices * sizeof(double), NULL));
    return settle(csr, 1 / (double)csr->vertices);
}

struct totals csr_iterate(const struct csr *csr, unsigned threads_a_row, double base)
{
    CUDA(csr_gather(*csr, threads_a_row));
    return settle(csr, base);
}
