/* Checks what a user asks of a new pool. */
#pragma once

#include <umpool/pool.h>

/* Gives the config in today's size, with a name, if its layout is sound. */
ump_status ump_config_read(const struct ump_pool_config *given, const char *default_name,
                           struct ump_pool_config *config);

/* Safe on a config that has not been checked. */
const char *ump_config_name(const struct ump_pool_config *given, const char *default_name);
