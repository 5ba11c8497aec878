#include "beads.h"

#include <umpool/kernel.h>

UMP_MAP(stir_beads, struct bead, bead, uint32_t, salt)
{
    bead_stir(bead, UMP_SELF, salt);
}

UMP_MAP(look_at_beads, const struct bead, bead, uint32_t, unused)
{
    (void)*(const volatile uint32_t *)&bead->value;
}

UMP_MAP(forget_peers, struct bead, bead, uint32_t, unused)
{
    bead->peer = UMP_NIL;
}

UMP_EACH(give_to_peers, const struct bead, bead, uint32_t, salt)
{
    if (bead->peer != UMP_NIL)
        UMP_VIEW_AT(struct bead, UMP_VIEW(1), bead->peer)->value += bead->value + salt;
}

UMP_EACH(take_from_peers, struct bead, bead, uint32_t, salt)
{
    if (bead->peer != UMP_NIL)
        bead->value += UMP_VIEW_AT(const struct bead, UMP_VIEW(1), bead->peer)->value + salt;
}

UMP_EACH(make_peers, struct bead, bead, uint32_t, salt)
{
    if (bead->peer != UMP_NIL || !bead_is_chosen(bead, salt))
        return;
    bead->peer = ump_view_alloc(UMP_VIEW(1));
    if (bead->peer != UMP_NIL)
        *UMP_VIEW_AT(struct bead, UMP_VIEW(1), bead->peer) = bead_of(bead->value + 1);
}

UMP_EACH(free_peers, struct bead, bead, uint32_t, salt)
{
    if (bead->peer == UMP_NIL || !bead_is_chosen(bead, salt) ||
        UMP_VIEW_AT(const struct bead, UMP_VIEW(1), bead->peer)->list)
        return;
    ump_view_free(UMP_VIEW(1), bead->peer);
    bead->peer = UMP_NIL;
}
