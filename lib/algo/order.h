/* An order as the library sees it. */
#pragma once

#include "pool/pool.h"
#include <umpool/arrays.h>

/* Only what is marked is for the buffer's lock. The rest is for the lock of lists.pool. */
struct ump_order {
    struct ump_lists lists;
    struct ump_buffer *buffer; /* holds the arrays */
    uint32_t length, list_count, slots;
    bool whole; /* the arrays are filled in */
    uint64_t rankings;

    /* As they were when the lists last matched the arrays */
    uint64_t link_writes;  /* the pool's */
    uint64_t owner_writes; /* the owners' `writes` */
    ump_ref *heads;        /* those of an array of lists, which can change with no call at all */

    /* The arrays that ump_to_arrays filled last, and whether the ranks have shifted unasked since
     */
    const void *gathered[UMP_MAX_COLUMNS];
    bool shifted;

    unsigned fetches; /* of single words since then; for the buffer's lock */
};

/* Checks what the user gave. */
ump_status ump_lists_check(const char *call, const struct ump_lists *lists);

/* An order of those lists that has no arrays yet. On failure *order is NULL. */
ump_status ump_order_start_empty(const char *call, const struct ump_lists *lists,
                                 struct ump_order **order);

/* The bytes of the arrays, and where they are if those start at `base`. */
size_t ump_order_bytes(const struct ump_order *order);
struct ump_order_view ump_order_view_at(const struct ump_order *order, char *base);

/* Forgets the arrays, and gets memory for those of a pool and lists of that size. */
ump_status ump_order_resize(struct ump_order *order, uint32_t slots, uint32_t list_count);
