/* A region together with the allocator's records of it, which lie in a mapping of their own. */
#pragma once

#include "heap/map.h"
#include "heap/regions.h"

/* A ledger holds one slab's states and bitmap. Those of grade g serve up to 64 << g blocks. */
#define UMP_LEDGER_GRADES 7

struct ump_area {
    struct ump_heap_region *region;
    char *start;
    size_t bytes;
    bool single; /* it holds one large block, and goes when that does */
    char *fresh_ledgers;
    void *spare_ledgers[UMP_LEDGER_GRADES];
};

/* These may call CUDA. NULL if out of memory. */
struct ump_area *ump_area_open(size_t bytes, bool single, bool huge);
void ump_area_close(struct ump_area *area);

/* The bitmap comes first, then a state for each block, and one more for the slab's ragged end. */
static inline size_t ump_ledger_words(size_t blocks)
{
    return (blocks + 63) / 64;
}

/* The caller serialises these. There is always room, and the contents are undefined. */
void *ump_ledger_take(struct ump_area *area, size_t blocks);
void ump_ledger_give(struct ump_area *area, size_t blocks, void *ledger);
