/* What an import remembers for its exports. */
#pragma once

#include "pointers/walk.h"

struct ump_import_state {
    struct ump_pointer_list list;
    struct ump_nodes order; /* of the pointer list, as of the import or the last export */
    struct ump_original {
        char *node;      /* NULL where a ref has none */
        uint64_t digest; /* of the values that it and its copy last had in common */
    } * original;        /* by ref */
    size_t slots;        /* the length of that array */
};

/* Makes `original` at least `slots` long. False if out of memory. */
bool ump_import_reserve(struct ump_import_state *state, size_t slots);

/* Zeroes the whole of a node's pointer-sized links. */
void ump_clear_links(const struct ump_pointer_list *list, char *node);

/* A hash of all of a node but its links. */
uint64_t ump_digest_values(const struct ump_pointer_list *list, const char *node);

/* Whether the node at `ref` is still the copy of that ref's original. The slots are on the host. */
bool ump_is_copy(const struct ump_pool *pool, ump_ref ref);
