/* How a run, or a part of it, ended: plain data that can go to another thread or rank. */
#pragma once

#include "base/log.h"

struct ump_outcome {
    ump_status status;
    int signal;
    char message[UMP_MESSAGE_SIZE];
};

/* Keeps this thread's latest failure if `status` is the first one. Any failure outranks a stop. */
void ump_outcome_note(struct ump_outcome *outcome, ump_status status);

/* `signal` is 0 if the program asked. */
void ump_outcome_stop(struct ump_outcome *outcome, int signal);

/* Makes it this thread's latest failure and stop signal, with nothing logged, and returns it. */
ump_status ump_outcome_deliver(const struct ump_outcome *outcome);
