/* The graph of web_kernels.h as compressed rows, made on the host with no part of umpool. */
#ifndef BENCH_CSR_H
#define BENCH_CSR_H

#include "csr_bare.h"

struct csr csr_create(uint32_t vertices, uint32_t edges, uint32_t *largest_row);
void csr_destroy(const struct csr *csr);

/* Gives every vertex the same rank. Both wait for their totals. */
struct totals csr_restart(const struct csr *csr);
struct totals csr_iterate(const struct csr *csr, unsigned threads_a_row, double base);

#endif
