/* The host's working memory. One block is kept between calls, as fresh pages cost a fault each. */
#pragma once

#include "pool/pool.h"

struct ump_scratch {
    char *memory;
    size_t bytes;
    const struct ump_pool *user; /* the latest that needed most of it */
};

/* At least that many bytes, for this thread alone, or NULL. */
struct ump_scratch *ump_scratch_take(struct ump_pool *pool, size_t bytes);

/* Keeps it in place of the one that is kept now. NULL only releases that. */
void ump_scratch_return(struct ump_runtime *runtime, struct ump_scratch *scratch);

/* Releases the block that is kept if this pool is its user, and is larger than `most`. */
void ump_scratch_trim(struct ump_pool *pool, size_t most);
