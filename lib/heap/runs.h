/* Runs of whole units, for slabs and large blocks. Callers hold no lock: these may call CUDA. */
#pragma once

#include "heap/segment.h"

/* NULL if out of memory. The slab's `states` follow its bitmap, and neither is filled in. */
struct ump_unit *ump_run_take_slab(size_t length, size_t blocks);
void ump_run_give_slab(struct ump_unit *slab, size_t length, size_t blocks);

/* `alignment` is a power of two. */
struct ump_unit *ump_run_take_large(size_t bytes, size_t alignment);

/* Of several threads that free one large block, this is true for one, which then gives it back. */
bool ump_run_retire(struct ump_unit *run);
void ump_run_give_large(struct ump_unit *run);

/* Clears the first `bytes` of a large block, touching no unit that is known to be zero. */
void ump_run_clear(struct ump_unit *run, size_t bytes);

/* Copies from a large block that is about to be freed, whose pages may go as they are read. */
void ump_run_drain(struct ump_unit *run, char *to, size_t bytes);

/* For fork. */
void ump_runs_lock(void);
void ump_runs_unlock(void);
