/* Reads all of a pool file, and finds where its links lead. Memory stays within the file's size. */
#pragma once

#include "save/archive.h"

/* A step to a node that starts no further away than this is near. */
#define NEAR_BYTES 4096

struct spread {
    uint64_t nil, broken; /* a broken link leads to a slot that is not live */
    uint64_t whole;
    uint64_t adjacent, near, far; /* the whole ones, if they stay in their pool */
};

/* Refs in each node: the config's link, its back link, or declared ones. */
struct field {
    const char *role;
    struct ump_saved_link link;
    struct spread spread;
};

struct finding {
    /* Of a pool */
    uint32_t *live;
    uint32_t *before; /* the live nodes below each word of `live` */
    ump_ref *next;    /* the link of each live node, if it has one */
    struct field *fields;
    size_t field_count;

    /* Of lists, and of refs. A list is broken by a broken link, or by a node that was met before.
     */
    uint64_t nodes, longest, empty, broken;
    struct spread spread;
};

struct census {
    struct ump_archive *archive;
    struct finding *findings; /* by entry */
};

/* The archive has the cause of a failure. Release the census even then. */
ump_status census_take(struct census *census, struct ump_archive *archive);
void census_release(struct census *census);

bool census_is_live(const struct census *census, uint32_t pool, ump_ref ref);

/* Calls `visit` with each live node of a pool, by rising ref. */
ump_status census_visit(const struct census *census, uint32_t pool,
                        void (*visit)(void *context, ump_ref ref, const char *node), void *context);

static inline ump_ref field_ref(const struct field *field, const char *node, uint32_t index)
{
    ump_ref ref;

    memcpy(&ref, node + field->link.offset + index * sizeof ref, sizeof ref);
    return ref;
}
