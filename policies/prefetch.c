/* prefetch: for a host and a GPU that take turns. */
#include "policies/policies.h"

void ump_policy_prefetch(const struct ump_facts *facts, struct ump_plan *plan)
{
    (void)facts;
    *plan = (struct ump_plan){ .move = UMP_MOVE_ALL,
                               .like = "prefetch",
                               .why = "the pool goes to the side that runs" };
}
