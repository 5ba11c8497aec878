/* Predicates on the leaves of a forest. */
#pragma once

#include "forest.h"

struct span {
    int32_t low, high;
};

UMP_DECLARE_PREDICATE(lies_in, struct leaf, struct span);
UMP_DECLARE_PREDICATE(repeats_its_neighbour, struct leaf, int);
UMP_DECLARE_PREDICATE(is_trunk, struct trunk, uint32_t);
