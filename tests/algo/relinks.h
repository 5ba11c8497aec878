/* What the cases of relinking and compaction share, and predicates on leaves. */
#pragma once

#include "forest.h"

struct span {
    int32_t low, high;
};

UMP_DECLARE_PREDICATE(lies_in, struct leaf, struct span);
UMP_DECLARE_PREDICATE(repeats_its_neighbour, struct leaf, int);
UMP_DECLARE_PREDICATE(is_trunk, struct trunk, uint32_t);

#ifndef __CUDACC__
static inline bool stays_where_it_is(const struct setting *setting)
{
    return uses_policy(setting, "resident") && !setting->limited;
}
#endif
