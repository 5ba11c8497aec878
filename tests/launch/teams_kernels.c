#include "teams.h"

#include <umpool/kernel.h>

static inline UMP_HOST_DEVICE void reverse(struct slab *slab, uint32_t amount)
{
    UMP_TEAM_SHARED uint32_t copy[SLAB_VALUES];
    const uint32_t length = slab->length;

    UMP_TEAM_FOR (i, length)
        copy[length - 1 - i] = slab->value[i];
    ump_team_barrier();
    UMP_TEAM_FOR (i, length)
        slab->value[i] = copy[i] + amount; /* NOLINT(clang-analyzer-core.*): all were set above */
    ump_atomic_add_u32(&slab->arrivals, 1);
    ump_atomic_add_u32(&slab->index_sum, ump_team_index());
    ump_atomic_exchange_u32(&slab->team, ump_team_size());
}

UMP_TEAM(reverse_by_1, struct slab, slab, uint32_t, amount, 1)
{
    reverse(slab, amount);
}

UMP_TEAM(reverse_by_50, struct slab, slab, uint32_t, amount, 50)
{
    reverse(slab, amount);
}

UMP_TEAM(reverse_by_1024, struct slab, slab, uint32_t, amount, 1024)
{
    reverse(slab, amount);
}

UMP_TEAM(total_slabs, struct slab, slab, int, unused, 128)
{
    if (ump_team_index() == ump_team_size() - 1) {
        slab->total = ump_view_alloc(UMP_VIEW(1));
        *UMP_VIEW_AT(uint32_t, UMP_VIEW(1), slab->total) = UMP_SELF;
    }
    ump_team_barrier();
    UMP_TEAM_FOR (i, slab->length)
        ump_atomic_add_u32(UMP_VIEW_AT(uint32_t, UMP_VIEW(1), slab->total), slab->value[i]);
}
