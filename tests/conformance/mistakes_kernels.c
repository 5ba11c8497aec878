#include "mistakes.h"

#include <umpool/kernel.h>

static inline UMP_HOST_DEVICE uint32_t make_slip(struct ump_view view, struct slip slip)
{
    struct leaf *leaf = UMP_VIEW_AT(struct leaf, view, slip.ref);

    return slip.writes ? ++leaf->id : leaf->id;
}

UMP_EACH(slip_in_each, struct sighting, sighting, struct slip, slip)
{
    if (UMP_SELF == 1)
        sighting->visits = make_slip(UMP_VIEW(slip.view), slip);
}

UMP_ALONG(slip_along, struct leaf, leaf, struct slip, slip)
{
    if (UMP_RANK == 0)
        leaf->u32 = make_slip(UMP_VIEW(slip.view), slip);
}
