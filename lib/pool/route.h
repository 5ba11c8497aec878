/*
 * Turns a plan into a way for a kernel to reach a region, lowering it if it cannot be met, and
 * starts the moves. The caller holds the pool's lock and has entered its device.
 */
#pragma once

#include "pool/pool.h"

enum ump_way {
    UMP_WAY_DEVICE, /* it is on the card, whole */
    UMP_WAY_PAGED,  /* the kernel faults in what it touches */
    UMP_WAY_MAPPED, /* it stays in host memory */
    UMP_WAY_CHUNKS, /* the launch moves chunks to and from the region's place on the card */
    UMP_WAY_RING    /* the same, through a few slots that are reused */
};

struct ump_need {
    size_t bytes; /* that hold nodes */
    size_t blank; /* the last of those, which hold none yet */
    size_t reach; /* that the kernel may touch */
    size_t room;
    bool writes, map;
};

/* A chunked route holds device->work until it is finished. */
struct ump_route {
    enum ump_way way;
    bool lowered;
    char *address; /* for the GPU; for a ring of its own, the first slot */
    size_t bytes;
    bool chunks_in, chunks_out;
    uint32_t chunk_words;
};

static inline bool ump_route_is_chunked(const struct ump_route *route)
{
    return route->way == UMP_WAY_CHUNKS || route->way == UMP_WAY_RING;
}

/* Returns a CUDA error. */
int ump_route_start(struct ump_pool *pool, struct ump_region *region, const struct ump_plan *plan,
                    const struct ump_need *need, struct ump_route *route);

/* Records where the region will be current, if the kernel was queued. */
void ump_route_finish(struct ump_region *region, const struct ump_route *route, bool ran,
                      bool writes);
