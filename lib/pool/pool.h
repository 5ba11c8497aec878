/* A pool as the library sees it. */
#pragma once

#include "memory/backend.h"
#include "memory/runtime.h"
#include "pool/slots.h"

/* The end of a bracket's work, on a stream that is not ours. */
struct ump_fence {
    ump_cuda_event marker;
    uint64_t ticket; /* on the device's foreign queue */
    bool wrote;
};

#define UMP_FENCES 4

/* In slots_open: ump_alloc and ump_free may take their fast paths. */
#define UMP_SLOTS_UNWATCHED 4u

/* The pool's queued work. The tickets are on the device's main queue. */
struct ump_hazards {
    uint64_t written, used;
    struct ump_fence fence[UMP_FENCES];
    unsigned fences;
};

struct ump_pool {
    /* Read without the lock. A launch closes the gates: head.open and slots_open. */
    struct ump_pool_head_ head;
    _Atomic unsigned slots_open; /* the access that the host has to the bitmap */
    struct ump_slots slots;

    struct ump_runtime *runtime;
    struct ump_device *device; /* NULL with the host back end */
    ump_policy_function policy;
    uint64_t serial;
    bool sized_by_user;
    bool imported;                         /* its refs stand for the nodes of a pointer list */
    uint32_t tracked_slots;                /* those of them whose reuse is noted; see supply.h */
    bool is_buffer;                        /* the library's own, with no slots: see buffer.h */
    struct ump_pool *previous, *next;      /* under the runtime's lock */
    struct ump_link *links_out, *links_in; /* likewise */
    struct ump_pool *previous_to_report, *next_to_report; /* likewise */
    uint64_t last_report;                                 /* likewise; by the runtime's count */

    pthread_mutex_t lock; /* for the rest */
    struct ump_region nodes, bitmap;
    struct ump_region supply; /* once a launch has allocated or freed */
    struct ump_hazards hazards;
    unsigned nodes_open; /* the access that the host has to the nodes */
    uint32_t used;       /* slots, as of the last launch */
    bool slots_in_flux;  /* a kernel may have changed the bitmap, and `used` is only a bound */
    bool to_report;      /* nobody has read the mishaps of the latest such kernel */
    bool recount;        /* the host may have changed the bitmap since */

    /* Brackets and CPU launches keep the pool without keeping the lock. */
    unsigned gpu_holders, cpu_holders;
    bool held_for_writing;
    struct ump_view device_view; /* of the last GPU launch */

    struct ump_paces *paces; /* once a launch has been timed */
    uint64_t writes;         /* grows whenever nodes or slots may be about to change */
    uint64_t link_writes;    /* the same, but not for writes that are known to spare the links */
    bool links_trusted;      /* an order has matched the links since `link_writes` last grew */

    /* See accesses.h. */
    struct ump_access_log_ host_log, *gpu_log;
    uint64_t gpu_error; /* taken from gpu_log, and yet to be reported */
    bool log_pending;   /* queued kernels write to gpu_log */
    enum ump_suspect {
        UMP_SUSPECT_NONE,
        UMP_SUSPECT_DEVICE,
        UMP_SUSPECT_HOST
    } suspect;                  /* the copy that they have, if they declared it read-only */
    const char *logging_kernel; /* the latest that had a log */

    uint64_t last_launch; /* by the device's count, for eviction */
    struct ump_turn turn, past[UMP_TURNS];
    uint32_t past_turns;
    const char *last_kernel; /* to name it */
    size_t shown_slots;      /* see shadow.h */
    bool held_for_fork, child_inherits;
    int lost_by; /* a CUDA error */
    struct ump_stats stats;
    char name[];
};

/* Fails with a message that starts with the pool's name. */
#define ump_pool_fail(pool, status, format, ...) \
    ump_fail(status, "pool '%s': " format, (pool)->name, __VA_ARGS__)

ump_status ump_not_live(struct ump_pool *pool, const char *action, ump_ref ref);

/* The nodes or the slots may be about to change, and with `links` the lists too. */
static inline void ump_pool_note_write(struct ump_pool *pool, bool links)
{
    pool->writes++;
    pool->link_writes += links;
    pool->links_trusted &= !links;
}

/* After a compaction: gives back the memory far beyond the last node. It takes the lock itself. */
void ump_pool_trim(struct ump_pool *pool);

/* The host's addresses, with no claim that they are current. */
static inline struct ump_view ump_pool_view(const struct ump_pool *pool, uint32_t slots)
{
    return (struct ump_view){ .base = pool->head.base,
                              .live = pool->slots.live,
                              .stride = pool->head.stride,
                              .link = pool->head.link,
                              .back_link = pool->head.back_link,
                              .slots = slots };
}

/* Whether a host address lies among the nodes. The pool may be NULL. */
static inline bool ump_pool_holds(const struct ump_pool *pool, const void *address)
{
    return pool && (uintptr_t)address - (uintptr_t)pool->head.base < pool->nodes.bytes;
}

/* Returns a CUDA error. */
int ump_pool_add_region(struct ump_pool *pool, struct ump_region *region,
                        const struct ump_backend *backend, size_t bytes);

/* The bytes that a kernel may touch: a map moves small nodes in whole groups of 32. */
size_t ump_pool_reach(size_t stride, size_t slots);
