#include "chain_kernels.h"

#include <umpool/kernel.h>

UMP_ALONG(check_beads, struct bead, bead, enum bead_check, check)
{
    const ump_ref next = UMP_NEXT;
    bool right = bead->next == next && ump_order_view_rank(UMP_ORDER, UMP_SELF) == UMP_RANK;

    if (check == CHECK_KEYS)
        right &= !next || bead->key <= UMP_VIEW_AT(struct bead, UMP_VIEW(0), next)->key;
    else
        right &= bead->position == UMP_RANK;
    if (check == CHECK_BALANCES)
        right &= bead->balance == (float)((UMP_RANK + 1) % 4);
    bead->wrong = !right;
}

UMP_MAP(draw_keys, struct bead, bead, uint32_t, round)
{
    bead->key = key_at(bead->position, round);
}
