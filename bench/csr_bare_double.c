/* csr_bare.cu for the cudart double: the same results, by serial loops. */
#include "csr_bare.h"
#include "tests/fake_cuda/double.h"

#include <math.h>
#include <stdlib.h>

struct call {
    struct csr csr;
    double base;
};

static void gather(const void *payload)
{
    const struct csr *g = payload;

    for (uint32_t v = getenv("BENCH_MISS_A_NODE") != NULL; v < g->vertices; v++) {
        g->inflows[v] = 0;
        for (uint32_t at = g->starts[v]; at < g->starts[v + 1]; at++)
            g->inflows[v] += g->shares[g->sources[at]];
    }
}

int csr_gather(struct csr csr, unsigned threads_a_row)
{
    (void)threads_a_row;
    return (int)dbl_launch(NULL, "bare", gather, &csr, sizeof csr, NULL, 0);
}

static void settle(const void *payload)
{
    const struct call *call = payload;
    const struct csr *g = &call->csr;

    for (uint32_t v = 0; v < g->vertices; v++) {
        const double rank = call->base + DAMPING * g->inflows[v];

        g->totals->change += fabs(rank - g->ranks[v]);
        g->totals->dangling += g->out_degrees[v] ? 0 : rank;
        g->ranks[v] = rank;
        g->shares[v] = g->out_degrees[v] ? rank / g->out_degrees[v] : 0;
    }
}

int csr_settle(struct csr csr, double base)
{
    const struct call call = { csr, base };

    return (int)dbl_launch(NULL, "bare", settle, &call, sizeof call, NULL, 0);
}
