/* read-mostly: for look-up structures, of which both sides keep a copy. */
#include "policies/policies.h"

UMP_DEFINE_POLICY(read_mostly)
{
    bool launch = facts->event == UMP_EVENT_LAUNCH, writes = facts->access & UMP_WRITE;

    *plan = (struct ump_plan){
        /* Only a launch turns it on, or a pool that kernels write would switch at every turn. */
        .read_mostly = !writes && (launch || facts->read_mostly),
        .move = launch ? UMP_MOVE_ALL : UMP_MOVE_NOTHING,
        .like = "read-mostly",
        .why = writes ? "a write needs the only copy" : "both sides keep a copy",
    };
}
