/* A GPU has no page protection to offer, so read-only nodes are compared by digest. */
#pragma once

#include "launch/step.h"

struct digesting {
    struct ump_view view;
    uint32_t *digests; /* by slot */
    ump_ref *changed;  /* the lowest that differs */
};

/* FNV-1a, under which a change to any one byte shows. */
UMP_INLINE_ uint32_t digest_of(struct ump_view view, ump_ref ref)
{
    const uint8_t *node = UMP_VIEW_AT(const uint8_t, view, ref);
    uint32_t digest = 0x811c9dc5;

    for (uint32_t i = 0; i < view.stride; i++)
        digest = (digest ^ node[i]) * 0x01000193;
    return digest;
}

UMP_STEP(check_digest, struct digesting, d, slot)
{
    if (ump_view_live(d->view, slot))
        d->digests[slot] = digest_of(d->view, slot);
}

UMP_STEP(check_compare, struct digesting, d, slot)
{
    if (ump_view_live(d->view, slot) && d->digests[slot] != digest_of(d->view, slot))
        ump_atomic_min_u32(d->changed, slot);
}
