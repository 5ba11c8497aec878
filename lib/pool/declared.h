/* The links that users declare beyond those of a config. They are under the runtime's lock. */
#pragma once

#include "pool/pool.h"

/* `count` refs in each node of `holder`. */
struct ump_link {
    struct ump_pool *holder, *target;
    uint32_t offset, count;
    struct ump_link *next_out, *next_in; /* of the holder, and of the target */
    struct ump_link **from_in; /* what points to it among the target's, which may be many */
};

/* A copy of the links into a pool, with `spare` more entries. The caller frees it. NULL if no
 * memory. */
struct ump_link *ump_links_into(struct ump_pool *target, size_t spare, size_t *count);

/* The same for the links out of a pool. */
struct ump_link *ump_links_from(struct ump_pool *holder, size_t *count);

/* Whether ump_pool_add_link would refuse the link for overlapping another. */
bool ump_link_clashes(const struct ump_link *link);

/* Drops every link into the pool and out of it. */
void ump_links_forget(struct ump_pool *pool);
