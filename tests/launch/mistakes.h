/* Kernels that make the mistakes which the library names, or puts right. */
#pragma once

#include "tests/algo/edits.h"
#include "tests/algo/forest.h"

/* A map keeps nodes of this size in registers. */
struct bead_pair {
    uint32_t id, spare[2];
    ump_ref next;
};

struct slip {
    uint32_t view;
    ump_ref ref;
    uint32_t writes; /* not bool: clang cannot clear padding, which UMPOOL_CHECK would then read */
    uint32_t as_a_larger_type;
    const void *smuggled;
};

/* The first node reads or writes the given ref of the given view. */
UMP_DECLARE_EACH(slip_in_each, struct sighting, struct slip);
UMP_DECLARE_ALONG(slip_along, struct leaf, struct slip);

/* The node `at` gets the link `to`. */
struct shortcut {
    ump_ref at, to;
};

UMP_DECLARE_MAP(cut_by_map, struct leaf, struct shortcut);
UMP_DECLARE_MAP(cut_beads, struct bead, struct shortcut);
UMP_DECLARE_MAP(cut_pairs, struct bead_pair, struct shortcut);

/* These write through view 0, which they may declare read-only. */
UMP_DECLARE_EACH(cut_by_each, const struct leaf, struct shortcut);
UMP_DECLARE_ALONG(cut_along, const struct leaf, struct shortcut);
