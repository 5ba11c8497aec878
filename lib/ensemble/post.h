/* Messages between ranks. A failure is logged, and means that the ranks cannot go on together. */
#pragma once

#include "ensemble/snapshot.h"
#include <umpool/detail/peers.h>

ump_status ump_post_send(const struct ump_peers_ *peers, int to, const void *data, size_t bytes);

/* *sender is negative if nothing has come. */
ump_status ump_post_look(const struct ump_peers_ *peers, int *sender);

/* Waits, asleep, for a message of just that size. */
ump_status ump_post_receive(const struct ump_peers_ *peers, int from, void *data, size_t bytes);

/* NULL is sent as an empty message, and arrives as a snapshot of all zeros. */
ump_status ump_post_send_snapshot(const struct ump_peers_ *peers, int to,
                                  const struct ump_snapshot *snapshot);
ump_status ump_post_receive_snapshot(const struct ump_peers_ *peers, int from,
                                     struct ump_snapshot *snapshot);

/* Sleeps a little longer each time, up to a millisecond. *naps starts at 0. */
void ump_post_nap(unsigned *naps);
