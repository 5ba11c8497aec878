#include "heap/map.h"

#include "os/pages.h"

#define LEAF_BYTES (UMP_LEAF_UNITS * sizeof(struct ump_unit))

_Static_assert(sizeof(struct ump_unit) == 64, "a lookup should touch one cache line");

struct ump_unit *_Atomic ump_heap_leaves[UMP_LEAVES];

bool ump_heap_map_cover(const char *start, size_t bytes)
{
    const size_t last = ((uintptr_t)start + bytes - 1) >> UMP_LEAF_BITS;

    if (last >= UMP_LEAVES)
        return false;
    for (size_t i = (uintptr_t)start >> UMP_LEAF_BITS; i <= last; i++) {
        struct ump_unit *leaf, *none = NULL;

        if (ump_heap_leaves[i])
            continue;
        leaf = ump_pages_reserve(LEAF_BYTES, LEAF_BYTES);
        if (!leaf)
            return false;
        if (!atomic_compare_exchange_strong(&ump_heap_leaves[i], &none, leaf))
            ump_pages_release(leaf, LEAF_BYTES);
    }
    return true;
}
