/* The model test's nodes, and its kernels. There are two pools of them. */
#pragma once

#include <umpool.h>

struct bead {
    uint32_t value;
    ump_ref next, previous;
    ump_ref peer;  /* in the other pool; no two beads have the same one */
    uint32_t list; /* 1 + the index of its list, or 0 */
    uint32_t ballast[6];
};

static inline UMP_HOST_DEVICE void bead_stir(struct bead *bead, ump_ref ref, uint32_t salt)
{
    bead->value = bead->value * 5 + ref * 0x9e3779b1u + salt;
    bead->ballast[salt % 6] += bead->value;
}

/* One in four. */
static inline UMP_HOST_DEVICE bool bead_is_chosen(const struct bead *bead, uint32_t salt)
{
    return (bead->value + salt) * 0x9e3779b1u >> 30 == 0;
}

static inline UMP_HOST_DEVICE struct bead bead_of(uint32_t value)
{
    const struct bead bead = { value, UMP_NIL, UMP_NIL, UMP_NIL, 0, { ~value, 1, 2, 3, 4, value } };

    return bead;
}

UMP_DECLARE_MAP(stir_beads, struct bead, uint32_t);
UMP_DECLARE_MAP(look_at_beads, const struct bead, uint32_t);
UMP_DECLARE_MAP(forget_peers, struct bead, uint32_t);

/* The rest take both pools. These add a bead's value to its peer's, and the other way. */
UMP_DECLARE_EACH(give_to_peers, const struct bead, uint32_t);
UMP_DECLARE_EACH(take_from_peers, struct bead, uint32_t);

/* Each chosen bead that has no peer allocates one; or frees one that is in no list. */
UMP_DECLARE_EACH(make_peers, struct bead, uint32_t);
UMP_DECLARE_EACH(free_peers, struct bead, uint32_t);
