/* zero-copy: for one pass, or a pool that does not fit. */
#include "policies/policies.h"

void ump_policy_zero_copy(const struct ump_facts *facts, struct ump_plan *plan)
{
    (void)facts;
    *plan = (struct ump_plan){ .prefer = UMP_PREFER_HOST,
                               .like = "zero-copy",
                               .why = "the GPU works on host memory, across the bus" };
}
