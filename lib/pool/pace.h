/*
 * Times large maps that cross the bus, so that a policy can compare chunks with host memory.
 * The caller holds the pool's lock and has entered its device. A failure only loses a timing.
 */
#pragma once

#include "pool/route.h"

/* Around what a launch queues. If start is false, there is nothing to stop. */
bool ump_pace_start(struct ump_pool *pool, const void *kernel, const struct ump_route *route);
void ump_pace_stop(struct ump_pool *pool);

/* Fills in the facts' paces. It never waits. */
void ump_pace_tell(struct ump_pool *pool, const void *kernel, struct ump_facts *facts);

void ump_pace_release(struct ump_pool *pool);
