#include "mistakes.h"

#include <umpool/kernel.h>

static inline UMP_HOST_DEVICE uint32_t make_slip(struct ump_view view, struct slip slip)
{
    struct two_leaves {
        struct leaf first, second;
    };

    if (slip.as_a_larger_type)
        return ++UMP_VIEW_AT(struct two_leaves, view, slip.ref)->second.id;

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

UMP_MAP(cut_by_map, struct leaf, node, struct shortcut, cut)
{
    if (UMP_SELF == cut.at)
        node->next = cut.to;
}

UMP_MAP(cut_beads, struct bead, node, struct shortcut, cut)
{
    if (UMP_SELF == cut.at)
        node->next = cut.to;
}

UMP_MAP(cut_pairs, struct bead_pair, node, struct shortcut, cut)
{
    if (UMP_SELF == cut.at)
        node->next = cut.to;
}

UMP_EACH(cut_by_each, const struct leaf, leaf, struct shortcut, cut)
{
    if (UMP_SELF == cut.at)
        UMP_VIEW_AT(struct leaf, UMP_VIEW(0), cut.at)->next = cut.to;
}

UMP_ALONG(cut_along, const struct leaf, leaf, struct shortcut, cut)
{
    if (UMP_SELF == cut.at)
        UMP_VIEW_AT(struct leaf, UMP_VIEW(0), cut.at)->next = cut.to;
}
