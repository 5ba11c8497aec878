/*
 * The heap's memory, in whole regions that kernels can reach at the host's own addresses. Any
 * thread may call these, before main and after exit too. The caller holds none of the allocator's
 * locks, since they may call CUDA, and must keep its own records outside the regions.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Regions start on multiples of this. Their sizes are multiples of the page size. */
#define UMP_HEAP_REGION_ALIGN ((size_t)2 << 20)

struct ump_heap_region {
    char *start;
    size_t bytes;
    bool zeroed;         /* untouched bytes read as zero */
    bool can_purge;      /* its pages are ordinary, so madvise may give them back */
    _Atomic size_t used; /* the allocator raises this; only that much is ever prefetched */
};

/* NULL if out of memory. `huge` asks for huge pages. */
struct ump_heap_region *ump_heap_region_get(size_t bytes, bool huge);
void ump_heap_region_put(struct ump_heap_region *region);

/* The largest region that this thread should ask for now, if it has the choice. */
size_t ump_heap_region_ready(void);

/* Whether new regions take all their pages at once, as mapped memory does. */
bool ump_heap_commits_regions(void);
