/* What a CUDA error means for a pool. The caller holds the pool's lock. */
#pragma once

#include "pool/pool.h"

/* Takes the host's access away, so that its next use asks again. */
void ump_close_gates(struct ump_pool *pool);

/* UMP_ERR_LOST if the pool is lost, now or earlier. Only the first time is logged. */
ump_status ump_loss_check(struct ump_pool *pool);

/* Whether its nodes were CUDA's, and went with the context. */
bool ump_loss_of_memory(struct ump_pool *pool);

/* Whether it is lost in a way that a free or a destroy need not report: to exit, or to a fork. */
bool ump_loss_is_harmless(struct ump_pool *pool);

/* The same, but it takes the lock itself, and the pool may be NULL. */
bool ump_has_nothing_to_free(struct ump_pool *pool);

/* For a launch that stopped part of the way through the pool. */
void ump_loss_declare(struct ump_pool *pool, int error);

/* The status for a CUDA call that failed while `doing` something, such as "launch". */
ump_status ump_loss_explain(struct ump_pool *pool, int error, const char *doing);
