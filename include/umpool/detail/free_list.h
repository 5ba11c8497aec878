/*
 * What a launch allocates from. Before the kernel, the library lists the lowest vacant slots, as
 * many as were declared, so an allocation is a ticket and a look-up however full the pool is.
 *
 * Once the tickets are spent, slots that the launch has freed are used again. They wait in rings of
 * cells. The nth slot given to a ring goes to cell n, and the nth taker looks there, so nobody
 * searches. A cell is a stack, so a ring is never full.
 *
 *   ticket    0   1   2 | 3   4   5  . . .       each stripe's counter hands out every eighth
 *   slot      holes[]   | first_fresh, and up    group of 32 tickets
 *
 *   ring of a stripe    cells[0]  cells[1]  . . .    `given` and `taken` count round the ring
 *                          |
 *                       freed slot -> freed slot     linked through `chain`
 */
#ifndef UMPOOL_DETAIL_FREE_LIST_H
#define UMPOOL_DETAIL_FREE_LIST_H

#include <umpool/base.h>

/* One counter cannot serve a whole GPU. Each stripe deals every eighth group of 32 tickets. */
#define UMP_STRIPES_ 8

/* These add up over launches until the host reads them. */
struct ump_alloc_errors_ {
    uint64_t failed_allocs, bad_frees;
    ump_ref bad_ref;
};

struct ump_counter_ {
    uint64_t value;
    uint64_t apart[31];
};

struct ump_stripe_ {
    struct ump_counter_ dealt;
    struct ump_counter_ given, taken; /* places in its ring */
    /* The low half is a semaphore of the ring's unclaimed slots. The high half counts its
     * increments. */
    struct ump_counter_ credit;
};

struct ump_free_list_ {
    struct ump_alloc_errors_ errors;
    const ump_ref *holes; /* what the first tickets stand for */
    uint32_t hole_count;
    ump_ref first_fresh; /* what the next one does, and so on upwards */
    uint32_t tickets, stripes;
    uint32_t spent;       /* a hint that every ticket is dealt */
    uint32_t ring_cells;  /* a power of two; 0 if the launch only frees */
    uint64_t *cells;      /* lock-free stacks: the top slot, and an ABA counter in the high half */
    char *chain;          /* at chain + ref * chain_stride is the slot below `ref` in its cell */
    uint8_t *generations; /* by slot: changes, and is not 0, once the slot has been used again */
    uint32_t chain_stride;
    uint32_t apart[43];
    struct ump_stripe_ stripe[UMP_STRIPES_];
};

UMP_INLINE_ uint32_t ump_generation_of_(const void *control, ump_ref ref, uint32_t slots)
{
    const struct ump_free_list_ *free_list = (const struct ump_free_list_ *)control;

    return free_list->ring_cells && ref != UMP_NIL && ref < slots ? free_list->generations[ref] : 0;
}

#endif
