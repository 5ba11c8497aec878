/* What an import remembers for its exports. */
#pragma once

#include "pointers/walk.h"

struct ump_import_state {
    struct ump_pointer_list list;
    struct ump_nodes order; /* of the pointer list, as of the import or the last export */
    char **original;        /* by ref; NULL where a ref has none */
    size_t slots;           /* the length of that array */
};

/* Makes `original` at least `slots` long. False if out of memory. */
bool ump_import_reserve(struct ump_import_state *state, size_t slots);

/* Zeroes the whole of a node's pointer-sized links. */
void ump_clear_links(const struct ump_pointer_list *list, char *node);
