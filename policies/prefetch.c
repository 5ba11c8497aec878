/* prefetch: for a host and a GPU that take turns. */
#include "policies/policies.h"

UMP_DEFINE_POLICY(prefetch)
{
    (void)facts;
    *plan = (struct ump_plan){ .move = UMP_MOVE_ALL,
                               .like = "prefetch",
                               .why = "the pool goes to the side that runs" };
}
