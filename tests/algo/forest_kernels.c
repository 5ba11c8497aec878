#include "forest.h"

#include <umpool/kernel.h>

UMP_EACH(leave_alone, const struct leaf, leaf, int, unused)
{
}

UMP_ALONG(sight, const struct leaf, leaf, int, unused)
{
    struct sighting *seen = UMP_VIEW_AT(struct sighting, UMP_VIEW(1), leaf->id);

    ump_atomic_add_u32(&seen->visits, 1);
    seen->rank = ump_order_view_rank(UMP_ORDER, UMP_SELF) == UMP_RANK ? UMP_RANK : UMP_NO_RANK;
    seen->list = UMP_LIST_INDEX;
    seen->position = UMP_POSITION;
    seen->previous = UMP_PREVIOUS;
    seen->next = UMP_NEXT;
    seen->mirrored = ump_order_view_nth(UMP_ORDER, UMP_ORDER.length - 1 - UMP_RANK);
}

UMP_ALONG(number, struct leaf, leaf, uint32_t, from)
{
    leaf->u32 = from + UMP_POSITION;
}
