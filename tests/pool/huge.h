#pragma once

#include <umpool.h>

/* The smallest node that can be in a list. */
struct bead {
    ump_ref next;
};

/* Sets each link to its own top byte, plus 1, so that the sum is exact in a double. */
UMP_DECLARE_MAP(keep_top_byte, struct bead, int);

/* Links each node to the slot that is `step` away, or to UMP_NIL beyond `last`. */
struct stringing {
    int32_t step;
    ump_ref last;
};

UMP_DECLARE_EACH(string_beads, struct bead, struct stringing);

/* Frees the odd refs from the argument on. */
UMP_DECLARE_EACH(free_odd, struct bead, ump_ref);

/* Each ref from the argument on allocates a node, whose link is 7. */
UMP_DECLARE_EACH(add_sevens, struct bead, ump_ref);
