/*
 * What a launch allocates from. Before the kernel, the library lists the lowest vacant slots, as
 * many as were declared, so an allocation is a ticket and a look-up however full the pool is.
 */
#ifndef UMPOOL_DETAIL_SUPPLY_H
#define UMPOOL_DETAIL_SUPPLY_H

#include <umpool/view.h>

/* One counter cannot serve a whole GPU. Each of these deals every eighth group of 32 tickets. */
#define UMP_STRIPES_ 8

/* These go home with the bitmap, and add up over launches until then. */
struct ump_mishaps_ {
    uint64_t failed_allocs, bad_frees;
    ump_ref bad_ref;
};

struct ump_counter_ {
    uint32_t value;
    uint32_t apart[63];
};

struct ump_supply_ {
    struct ump_mishaps_ mishaps;
    const ump_ref *holes; /* what the first tickets stand for */
    uint32_t hole_count;
    ump_ref first_fresh; /* what the next one does, and so on upwards */
    uint32_t tickets, stripes;
    uint32_t reuses; /* whether the launch allocates at all */
    uint32_t apart[51];
    struct ump_counter_ dealt[UMP_STRIPES_];
    struct ump_counter_ freed; /* in this launch and not taken again */
};

#endif
