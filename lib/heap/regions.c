#include "heap/regions.h"

#include "platform/pages.h"
#include <stdlib.h>

static uint64_t (*_Atomic counter)(void);

struct ump_heap_region *ump_heap_region_get(size_t bytes, bool huge)
{
    struct ump_heap_region *region = calloc(1, sizeof *region);

    if (!region)
        return NULL;
    region->bytes = bytes < UMP_HEAP_REGION_ALIGN ? UMP_HEAP_REGION_ALIGN : bytes;
    region->start = ump_pages_reserve(region->bytes, huge ? 0 : region->bytes);
    region->zeroed = region->can_purge = true;
    if (region->start)
        return region;
    free(region);
    return NULL;
}

void ump_heap_region_put(struct ump_heap_region *region)
{
    ump_pages_release(region->start, region->bytes);
    free(region);
}

void ump_heap_set_counter(uint64_t (*count_allocations)(void))
{
    counter = count_allocations;
}
