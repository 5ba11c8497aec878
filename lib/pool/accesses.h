/*
 * Reads the logs that views keep; see <umpool/detail/access_log.h>. A mistake goes to the next
 * ump_wait. A write to a pool that was declared read-only is kept. The caller holds the pool's
 * lock.
 */
#pragma once

#include "pool/pool.h"

void ump_accesses_init(struct ump_pool *pool);
void ump_accesses_release(struct ump_pool *pool);

/* Gives the pool a log that kernels can reach. Its device is entered. Returns a CUDA error. */
int ump_accesses_need_gpu_log(struct ump_pool *pool);

/* Makes a view test its accesses, and log to the host's log or the GPU's. */
void ump_accesses_watch(struct ump_pool *pool, struct ump_view *view, unsigned access, bool on_gpu);

/*
 * Waits for the kernels that write to the GPU's log, and takes account of what they changed. It
 * reports nothing. The device is entered. Returns a CUDA error.
 */
int ump_accesses_settle(struct ump_pool *pool);

/* The same for the host's log, which needs no wait. */
void ump_accesses_settle_host(struct ump_pool *pool);

/* Reports the mistakes in the logs that are settled, and returns the status of the first. */
ump_status ump_accesses_report(struct ump_pool *pool);
