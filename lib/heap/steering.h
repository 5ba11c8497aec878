/* The policy, around a relinked program's own launches and synchronisations. */
#pragma once

#include <umpool/info.h>

/* The counters so far. It takes no lock, since it runs at exit. */
struct ump_stats ump_steering_stats(void);

/* A bit for each device on which a launch has been seen. */
uint64_t ump_steering_devices(void);

/* The streams that it knew of have been destroyed. */
void ump_steering_forget(void);
