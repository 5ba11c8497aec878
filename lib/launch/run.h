/* Runs a job's kernel: on the CPU, on the GPU whole, or on the GPU in chunks. */
#pragma once

#include "pool/route.h"
#include <umpool/detail/job.h>

/* Splits the range among the CPU's threads, at multiples of `unit` words. */
void ump_run_on_cpu(const struct ump_kernel_ *kernel, const struct ump_job_ *job, uint32_t unit);

/* These queue on the main stream of the pool's device, and return a CUDA error. */
int ump_run_on_gpu(struct ump_pool *pool, const struct ump_kernel_ *kernel, struct ump_job_ *job);

/* *began says whether any chunk's kernel was queued. */
int ump_run_in_chunks(struct ump_pool *pool, const struct ump_kernel_ *kernel,
                      const struct ump_job_ *whole, const struct ump_route *route, bool *began);
