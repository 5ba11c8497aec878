/* The same lists in the system's <sys/queue.h>. It chooses the operations, so all are legal. */
#pragma once

#include "queue_ops.h"
#include <sys/queue.h>

#define TWINS 24

struct twin {
    ump_ref ref; /* which is its member's value too */
    SLIST_ENTRY(twin) in_stack;
    TAILQ_ENTRY(twin) in_queue;
};

struct twins {
    struct twin twin[TWINS];
    SLIST_HEAD(twin_stack, twin) stack[2];
    TAILQ_HEAD(twin_queue, twin) queue[2];
};

/* Allocates a member for each twin. */
void twins_init(struct twins *twins, struct ump_pool *members);

/* Applies a random operation, and returns it. */
struct op twins_step(struct twins *twins, uint64_t *seed);

/* What digest_of should give. */
uint32_t twins_digest(struct twins *twins);
