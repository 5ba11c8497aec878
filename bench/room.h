/* Keeps a run on managed memory within the card, where cudaMalloc would simply have failed. */
#ifndef BENCH_ROOM_H
#define BENCH_ROOM_H

#include "harness.h"

/* Why a group that takes so much for each of --nodes may not run, or NULL. Good until the next
 * call. */
const char *lack_of_room(unsigned bytes_a_node);

#endif
