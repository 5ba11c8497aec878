#include "huge.h"

#include <umpool/allocate.h>
#include <umpool/kernel.h>

UMP_MAP(keep_top_byte, struct bead, bead, int, unused)
{
    (void)unused;
    bead->next = (bead->next >> 24) + 1;
}

UMP_EACH(string_beads, struct bead, bead, struct stringing, how)
{
    const int64_t next = (int64_t)UMP_SELF + how.step;

    bead->next = next <= how.last ? (ump_ref)next : UMP_NIL;
}

UMP_EACH(free_odd, struct bead, bead, ump_ref, first)
{
    (void)bead;
    if (UMP_SELF >= first && UMP_SELF % 2)
        ump_view_free(UMP_VIEW(0), UMP_SELF);
}

UMP_EACH(add_sevens, struct bead, bead, ump_ref, first)
{
    const ump_ref ref = UMP_SELF >= first ? ump_view_alloc(UMP_VIEW(0)) : UMP_NIL;

    (void)bead;
    if (ref != UMP_NIL)
        UMP_VIEW_AT(struct bead, UMP_VIEW(0), ref)->next = 7;
}
