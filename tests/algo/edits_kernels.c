#include "edits.h"

#include <umpool/kernel.h>

#define RELEASE(ref) ump_view_free(view, ref)

UMP_EACH(edit_strings, struct string, s, int, unused)
{
    const struct ump_view view = UMP_VIEW(1);

    s->expected = s->beads.head;
    UMP_VIEW_FOREACH (struct bead, bead, view, &s->beads) {
        if (++s->visits > MOST_VISITS)
            return;
        EDIT_AT_RANDOM(UMP_REF(bead), ump_view_alloc(view), RELEASE);
    }
    s->wrong += s->expected != UMP_NIL;
}

UMP_EACH(cycle_strings, struct string, s, uint32_t, count)
{
    const struct ump_view view = UMP_VIEW(1);

    UMP_VIEW_FOREACH (struct bead, bead, view, &s->beads) {
        ump_view_free(view, ump_view_pop(view, &s->beads));
        if (++s->visits < count)
            ump_view_append(view, &s->beads, ump_view_alloc(view));
    }
}
