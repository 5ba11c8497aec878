/* The baseline of pagerank: compressed sparse rows in bare device arrays. */
#ifndef BENCH_CSR_BARE_H
#define BENCH_CSR_BARE_H

#include "examples/pagerank.h"

struct totals {
    double change, dangling;
};

struct csr {
    uint32_t vertices;
    uint32_t *starts, *sources; /* of the in-edges */
    uint32_t *out_degrees;
    double *inflows, *ranks, *shares;
    struct totals *totals;
};

UMP_BEGIN_C_

/* These queue their work on stream 0, and return a cudaError_t. */

/* Sets the inflows, with 1, 8 or 32 threads for each row. */
int csr_gather(struct csr csr, unsigned threads_a_row);

/* Does as settle_rank does, and adds to the totals. */
int csr_settle(struct csr csr, double base);

UMP_END_C_

#endif
