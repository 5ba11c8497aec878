#include "cascade.h"

#include <umpool/kernel.h>

UMP_EACH(split_or_die, struct particle, p, uint32_t, percent)
{
    const uint64_t luck = p->luck;

    if (luck % 100 >= percent) {
        ump_view_free(UMP_VIEW(0), UMP_SELF);
        return;
    }

    /* The launch does not visit the new node. If it gets none, the next ump_wait says so. */
    const ump_ref twin = ump_view_alloc(UMP_VIEW(0));

    p->luck = shuffle(luck);
    if (twin != UMP_NIL)
        UMP_VIEW_AT(struct particle, UMP_VIEW(0), twin)->luck = shuffle(~luck);
}
