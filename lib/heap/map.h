/* From any address to what the allocator knows of it, without a lock and without reading there. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UMP_UNIT_BITS 16
#define UMP_UNIT ((size_t)1 << UMP_UNIT_BITS)
#define UMP_LEAF_BITS 32
#define UMP_LEAF_UNITS ((size_t)1 << (UMP_LEAF_BITS - UMP_UNIT_BITS))
#define UMP_LEAVES ((size_t)1 << (48 - UMP_LEAF_BITS))

enum ump_run_kind {
    UMP_RUN_FREE,
    UMP_RUN_SLAB,
    UMP_RUN_LARGE,
    UMP_RUN_RETIRED /* a large block that is freed, but not yet free for reuse */
};

/* A block of a slab has a whole byte of state, so that threads change theirs with plain stores. */
typedef _Atomic uint8_t ump_block_state;
enum {
    UMP_BLOCK_UNUSED,
    UMP_BLOCK_LIVE,
    UMP_BLOCK_FREED
};

/* 64 KiB of a region, described in one cache line. A run of units is known by its first. */
struct ump_unit {
    struct ump_area *_Atomic area; /* NULL outside the heap */
    char *start;                   /* of the run; in a free run, set at both ends only */
    uint8_t kind;
    bool dirty; /* it may not read as zero */

    /* In every unit of a slab. */
    uint8_t size_class;
    bool zeroed;      /* of a run's first unit: none of its units was dirty when it was made */
    uint32_t inverse; /* 2^32 over the block size, rounded up */
    ump_block_state *states; /* NULL unless it is a slab */
    uint32_t block_size;

    /* In the first unit only. */
    union {
        uint32_t length; /* in units, unless it is a slab */
        struct {
            uint16_t vacant;     /* blocks that are neither live nor in a thread's cache */
            uint16_t first_word; /* none of them lies before this word of the bitmap */
        };
    };
    struct ump_owner *owner;
    struct ump_unit *previous, *next;
};

extern __attribute__((visibility("hidden"))) struct ump_unit *_Atomic ump_heap_leaves[UMP_LEAVES];

/* Gives every unit of the range a record. They are kept for good, so any lookup is safe. */
bool ump_heap_map_cover(const char *start, size_t bytes);

/* For an address that is covered. */
static inline struct ump_unit *ump_unit_at(const void *address)
{
    const uintptr_t bits = (uintptr_t)address;

    return atomic_load_explicit(&ump_heap_leaves[bits >> UMP_LEAF_BITS], memory_order_acquire) +
           (bits >> UMP_UNIT_BITS) % UMP_LEAF_UNITS;
}

/* For any address. NULL, or a record whose `area` says whether it lies in the heap. */
static inline struct ump_unit *ump_unit_find(const void *address)
{
    const uintptr_t bits = (uintptr_t)address;
    struct ump_unit *leaf;

    if (bits >> UMP_LEAF_BITS >= UMP_LEAVES)
        return NULL;
    leaf = atomic_load_explicit(&ump_heap_leaves[bits >> UMP_LEAF_BITS], memory_order_acquire);
    return leaf ? leaf + (bits >> UMP_UNIT_BITS) % UMP_LEAF_UNITS : NULL;
}

static inline void ump_unit_link(struct ump_unit **list, struct ump_unit *run)
{
    run->previous = NULL;
    run->next = *list;
    if (*list)
        (*list)->previous = run;
    *list = run;
}

static inline void ump_unit_unlink(struct ump_unit **list, struct ump_unit *run)
{
    *(run->previous ? &run->previous->next : list) = run->next;
    if (run->next)
        run->next->previous = run->previous;
}
