/* demand: no hints. A baseline, and right for sparse touches. */
#include "policies/policies.h"

void ump_policy_demand(const struct ump_facts *facts, struct ump_plan *plan)
{
    (void)facts;
    *plan = (struct ump_plan){ .like = "demand", .why = "only what is touched travels" };
}
