/* resident: for long GPU phases. The host fetches only the blocks that it touches. */
#include "policies/policies.h"

UMP_DEFINE_POLICY(resident)
{
    *plan = (struct ump_plan){
        .prefer = UMP_PREFER_DEVICE,
        .move = facts->event == UMP_EVENT_LAUNCH ? UMP_MOVE_ALL : UMP_MOVE_NOTHING,
        .like = "resident",
        .why = "the pool stays on the GPU",
    };
}
