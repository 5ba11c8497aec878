#include "ensemble/outcome.h"

#include <stdio.h>
#include <umpool/run.h>

static _Thread_local int stop_signal;

void ump_outcome_note(struct ump_outcome *outcome, ump_status status)
{
    if (!status || (outcome->status && outcome->status != UMP_ERR_STOPPED))
        return;
    outcome->status = status;
    snprintf(outcome->message, sizeof outcome->message, "%s", ump_last_message());
}

void ump_outcome_stop(struct ump_outcome *outcome, int signal)
{
    if (!outcome->status)
        outcome->status = UMP_ERR_STOPPED;
    if (!outcome->signal)
        outcome->signal = signal;
}

ump_status ump_outcome_deliver(const struct ump_outcome *outcome)
{
    stop_signal = outcome->signal;
    return outcome->status ? ump_fail_again(outcome->status, "%s", outcome->message) : UMP_OK;
}

int ump_stop_signal(void)
{
    return stop_signal;
}
