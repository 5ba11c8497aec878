#include "relinks.h"

#include <umpool/kernel.h>

UMP_PREDICATE(lies_in, struct leaf, leaf, struct span, span)
{
    return leaf->i32 >= span.low && leaf->i32 < span.high;
}

UMP_PREDICATE(repeats_its_neighbour, const struct leaf, leaf, int, unused)
{
    return UMP_PREVIOUS &&
           UMP_VIEW_AT(const struct leaf, UMP_VIEW(0), UMP_PREVIOUS)->i32 == leaf->i32;
}

UMP_PREDICATE(is_trunk, struct trunk, trunk, uint32_t, id)
{
    return trunk->id == id;
}
