/* Gives each run of a program the same standard input. */
#pragma once

#include <poll.h>

/* Returns the descriptor that the next run reads. It is good until replay_end. */
int replay_begin(void);

/* What to wait for before calling replay_step. Its descriptor is -1 if there is nothing to do. */
struct pollfd replay_wants(void);

void replay_step(void);
void replay_end(void);
