/* Who holds a pool. Every launch and every access by the host goes through ump_acquire. */
#pragma once

#include "pool/route.h"

enum ump_side {
    UMP_SIDE_HOST,
    UMP_SIDE_DEVICE
};

struct ump_request {
    enum ump_side side;
    unsigned access;
    const void *map; /* the kernel, if it is a map */
    bool sparse;
    bool keeps_links;   /* it is known to write no link */
    bool watches_links; /* a map, which reports whether it changed one */
    bool has_log;       /* its view logs, or it watches links on the GPU */
    bool changes_slots; /* it writes the bitmap */
    bool supplied;      /* by the calls of <umpool/allocate.h> */
    bool allocates;     /* if only what it has freed */
    uint32_t allocs;
    uint32_t slots;      /* the used range and what it may allocate; set by preparing */
    size_t others_taken; /* on the card, by the launch's other pools */

    /* Filled in for the device */
    struct ump_view view;
    struct ump_route nodes, bitmap, supply;
    bool routed;
    const char *why;
};

/* For all of these the caller holds the pool's lock. */

/* UMP_ERR_BUSY if a bracket or a CPU launch excludes that access. */
ump_status ump_refuse_if_held(struct ump_pool *pool, unsigned access);

/* The same, or UMP_ERR_LOST. */
ump_status ump_admit(struct ump_pool *pool, unsigned access);

/* Makes the bitmap current on the host, and moves no node. */
ump_status ump_acquire_slots(struct ump_pool *pool, unsigned access);

/* Reports what went wrong when kernels allocated or freed, and leaves the bitmap where it is. */
ump_status ump_acquire_mishaps(struct ump_pool *pool);

/* Brings `writes`, `link_writes` and the logs up to date, and waits if that needs it. */
ump_status ump_acquire_logs(struct ump_pool *pool);

/* Zeroes slot 0 wherever it is, and tells whether it had been written. */
ump_status ump_clear_slot_zero(struct ump_pool *pool, bool *written);

/* Ends the host's access, ahead of a launch on either side, and brings pool->used up to date. */
ump_status ump_acquire_prepare(struct ump_pool *pool, struct ump_request *request);

/*
 * Makes the nodes current on that side. For the host it waits. For the device it only queues; the
 * caller has prepared the pool and entered the device, and must release the request.
 */
ump_status ump_acquire(struct ump_pool *pool, struct ump_request *request);
void ump_release(struct ump_pool *pool, const struct ump_request *request, bool ran);

/*
 * For the library's own reads, which ask no policy, count no turn and end no pointer's life.
 * The first gives a device view of nodes that are on the card, and returns a CUDA error; the caller
 * has entered the device. The second makes the host's nodes current, and waits as `access` needs.
 */
int ump_acquire_in_place(struct ump_pool *pool, uint32_t used, struct ump_view *view);
ump_status ump_acquire_to_look(struct ump_pool *pool, unsigned access);

/* As ump_acquire for the host, but it takes the lock itself. */
ump_status ump_acquire_for_host(struct ump_pool *pool, unsigned access);
ump_status ump_open_slots_slow(struct ump_pool *pool, unsigned access);

static inline ump_status ump_open_slots(struct ump_pool *pool, unsigned access)
{
    if ((atomic_load_explicit(&pool->slots_open, memory_order_acquire) & access) == access)
        return UMP_OK;
    return ump_open_slots_slow(pool, access);
}
