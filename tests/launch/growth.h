/* Makers in one pool, and kernels in which they allocate and free sprouts in others. */
#pragma once

#include <umpool.h>

struct maker {
    struct ump_list list;
    uint32_t wanted, made, faults;
    ump_ref target;
};

struct sprout {
    ump_ref maker;
    uint32_t serial;
    ump_ref next, previous;
};

/* Makers, then that many pools. Maker m appends `wanted` sprouts from pool m % pools to its list.
 */
UMP_DECLARE_EACH(grow, struct maker, uint32_t);

/* The rest take makers and one pool. This frees each maker's list. */
UMP_DECLARE_EACH(prune, struct maker, int);
UMP_DECLARE_EACH(free_targets, const struct maker, int);

/* Each pushes `wanted` new sprouts onto the list of maker `target`. */
UMP_DECLARE_EACH(push_to_targets, struct maker, int);

/*
 * Each allocates that many nodes of any size and frees them again, holding two at most. A node that
 * is refused, or that changes while it is held, is a fault.
 */
UMP_DECLARE_EACH(churn, struct maker, uint32_t);

/* Sprouts only. Each gets a copy with the next serial, and if the argument says so, dies first. */
UMP_DECLARE_EACH(copy_sprouts, struct sprout, bool);
