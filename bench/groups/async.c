/* The host builds a list node by node, gets it to the GPU, and frees it node by node. */
#include "bench/gpu.h"
#include "bench/groups.h"
#include "bench/peers_bare.h"

#include <stdio.h>
#include <stdlib.h>

/* Nodes in the pool for each of the baseline's, whose calls take microseconds. */
#define SCALE 128

struct pooled {
    struct ump_pool *pool;
    ump_ref *refs;
    uint32_t count;
};

struct loose_node {
    uint64_t position, cargo[2];
    struct loose_node *next;
};

struct loose {
    struct twin staging; /* page-locked, so that each copy is only queued */
    void **nodes;
};

/* A map stands for the first use on the GPU. The baseline is spared it. */
static double time_pooled(void *state)
{
    const struct pooled *p = state;
    struct ump_list list = UMP_LIST_INIT;
    double seconds = -now(), sum;

    for (uint32_t i = 0; i < p->count; i++) {
        p->refs[i] = ump_alloc(p->pool);
        if (p->refs[i] == UMP_NIL)
            must(ump_last_error());
        *UMP_AT(struct bead, p->pool, p->refs[i]) = (struct bead){ .position = i };
        must(ump_list_push(p->pool, &list, p->refs[i]));
    }
    must(draw_keys(p->pool, 0));
    must(ump_wait());
    seconds += now();
    must(ump_sum(p->pool, UMP_FIELD(struct bead, position), &sum));
    if (sum != (double)p->count * (p->count - 1) / 2)
        fail("wrong result: the positions of %u nodes sum to %.0f", p->count, sum);
    seconds -= now();
    for (uint32_t i = 0; i < p->count; i++)
        must(ump_free(p->pool, p->refs[i]));
    return seconds + now();
}

static void check_loose(const struct loose *l)
{
    struct loose_node node = { .next = l->nodes[l->staging.count - 1] };

    for (size_t left = l->staging.count; left-- > 0;) {
        CUDA(cudaMemcpy(&node, node.next, sizeof node, cudaMemcpyDeviceToHost));
        if (node.position != left)
            fail("wrong result: node %zu from cudaMallocAsync", left);
    }
}

static double time_loose(void *state)
{
    struct loose *l = state;
    struct loose_node *staged = l->staging.host;
    const size_t count = l->staging.count;
    double seconds = -now();

    for (size_t i = 0; i < count; i++) {
        CUDA(bare_alloc_async(&l->nodes[i], sizeof *staged, l->staging.stream));
        staged[i] = (struct loose_node){ .position = i, .next = i ? l->nodes[i - 1] : NULL };
        CUDA(cudaMemcpyAsync(l->nodes[i], &staged[i], sizeof *staged, cudaMemcpyHostToDevice,
                             l->staging.stream));
    }
    twin_wait(&l->staging);
    seconds += now();
    check_loose(l);
    seconds -= now();
    for (size_t i = 0; i < count; i++)
        CUDA(bare_free_async(l->nodes[i], l->staging.stream));
    twin_wait(&l->staging);
    return (seconds + now()) * SCALE;
}

static void run(struct loose *loose, const char *what)
{
    const uint32_t count = (uint32_t)loose->staging.count * SCALE;
    struct pooled pooled = { open_pool((struct ump_pool_config)UMP_POOL_CONFIG(struct bead, next),
                                       count),
                             must_malloc(count * sizeof(ump_ref)), count };
    char name[80];
    struct contestant pair[] = { { .run = time_pooled, .state = &pooled },
                                 { .name = name, .run = time_loose, .state = loose } };

    snprintf(name, sizeof name, "cudaMallocAsync and a copy for each, scaled from %zu",
             loose->staging.count);
    race(pair, COUNT_OF(pair), 1, (settings.repeats + 2) / 3);
    must(ump_pool_destroy(pooled.pool));
    free(pooled.refs);
    report_times(what, settings.backend, &pair[0], &pair[1], NO_BAR);
}

void group_async(void)
{
    const size_t count = settings.nodes / 16 / SCALE;
    struct loose loose = { twin_create_blank(count, sizeof(struct loose_node)),
                           must_malloc(count * sizeof(void *)) };
    void *held;
    char what[48];
    /* This node keeps CUDA's pool from giving its memory back between samples. */
    const int error = bare_alloc_async(&held, 1, loose.staging.stream);

    snprintf(what, sizeof what, "%zu nodes", count * SCALE);
    if (error == cudaErrorNotSupported) {
        report_skip(what, "the GPU has no cudaMallocAsync");
    } else {
        CUDA(error);
        run(&loose, what);
        CUDA(bare_free_async(held, loose.staging.stream));
        twin_wait(&loose.staging);
    }
    twin_destroy(&loose.staging);
    free(loose.nodes);
}
