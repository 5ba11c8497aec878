/*
 * The library's own arrays that outlive a call, such as an order's. A buffer is a pool with no
 * slots, so it is evicted and lost as pools are. Its lock comes after those of users' pools.
 */
#pragma once

#include "pool/acquire.h"

/* On the device of `like`, and named after it. ump_pool_destroy releases it. */
ump_status ump_buffer_create(const struct ump_pool *like, size_t bytes, struct ump_pool **created);

/*
 * Makes the first `bytes` current on that side, and gives their address. With UMP_WRITE alone the
 * old contents are dropped. The caller holds the buffer's lock, and for the device has entered it
 * and notes its work with ump_hazards_note. UMP_ERR_NOMEM, unlogged, if the card has no room.
 */
ump_status ump_buffer_acquire(struct ump_pool *buffer, enum ump_side side, unsigned access,
                              size_t bytes, char **address);
