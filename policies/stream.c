/* stream: for a host turn at every step, and for pools larger than the GPU. */
#include "policies/policies.h"

UMP_DEFINE_POLICY(stream)
{
    *plan = (struct ump_plan){ .move = UMP_MOVE_ALL, .like = "stream" };
    if (facts->event == UMP_EVENT_HOST) {
        plan->why = "what is left comes home";
    } else if (!facts->map) {
        plan->why = "only a map can be split into chunks";
    } else {
        plan->move = UMP_MOVE_CHUNKS;
        plan->write_back = facts->access & UMP_WRITE;
        plan->keep = facts->bytes <= facts->room;
        plan->why = "chunks go in and out while others are computed";
    }
}
