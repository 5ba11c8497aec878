/* One region's memory: getting it from a back end, and giving it back. */
#pragma once

#include "base/util.h"
#include "heap/regions.h"
#include "heap/site.h"

enum ump_tract_kind {
    UMP_TRACT_PLAIN,   /* ordinary pages, for good */
    UMP_TRACT_WAITING, /* ordinary pages, to be locked when CUDA may be called */
    UMP_TRACT_LOCKING,
    UMP_TRACT_LOCKED, /* our pages, registered */
    UMP_TRACT_PINNED, /* from cudaHostAlloc */
    UMP_TRACT_MANAGED
};

struct ump_tract {
    struct ump_heap_region region; /* first, so that a pointer to one is a pointer to the other */
    size_t length;                 /* at least region.bytes */
    _Atomic enum ump_tract_kind kind;
    void *allocation; /* of pinned memory */

    struct ump_tract *_Atomic next;
    atomic_bool dead; /* the allocator has given it back */
    void *for_child;  /* a copy, during a fork */

    /* Of managed memory. After creation only the steering touches these. */
    struct ump_region managed;
    size_t sent; /* bytes prefetched to the device */
};

/* With a NULL site it makes no CUDA call, and the tract waits. False if there is no memory. */
bool ump_tract_create(struct ump_tract *tract, const struct ump_site *site, size_t bytes,
                      bool huge);

/* Leaves a waiting tract locked; plain if the GPU never could; or waiting, for another try. */
void ump_tract_lock(struct ump_tract *tract, const struct ump_site *site);

/* Leaves a locked tract waiting. */
void ump_tract_unlock(struct ump_tract *tract, const struct ump_site *site);

/* False, with nothing changed, if CUDA does not allow this thread to do it. */
bool ump_tract_destroy(struct ump_tract *tract, const struct ump_site *site);

static inline bool ump_tract_is_reachable(const struct ump_tract *tract)
{
    return tract->kind >= UMP_TRACT_LOCKED;
}

/* Such memory goes at a device reset. */
static inline bool ump_tract_is_cudas(const struct ump_tract *tract)
{
    return tract->kind >= UMP_TRACT_PINNED;
}

static inline size_t ump_tract_used(const struct ump_tract *tract)
{
    return tract->dead ? 0 : ump_min(tract->region.used, tract->length);
}
