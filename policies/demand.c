/* demand: no hints. A baseline, and right for sparse touches. */
#include "policies/policies.h"

UMP_DEFINE_POLICY(demand)
{
    (void)facts;
    *plan = (struct ump_plan){ .like = "demand", .why = "only what is touched travels" };
}
