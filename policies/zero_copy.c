/* zero-copy: for one pass, or a pool that does not fit. */
#include "policies/policies.h"

UMP_DEFINE_POLICY(zero_copy)
{
    (void)facts;
    *plan = (struct ump_plan){ .prefer = UMP_PREFER_HOST,
                               .like = "zero-copy",
                               .why = "the GPU works on host memory, across the bus" };
}
