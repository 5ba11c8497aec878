/* A forked child gets the pools that are at home, as host pools, and never calls CUDA. */
#pragma once

/* For pthread_atfork. */
void ump_pools_before_fork(void);
void ump_pools_in_parent(void);
void ump_pools_in_child(void);
