/* The UMPOOL_* variables. */
#pragma once

#include "base/text.h"
#include <umpool/info.h>

#define UMP_NUMA_AUTO (-1)
#define UMP_NUMA_OFF (-2)

struct ump_options {
    /* Rules such as "stream,zones=resident", or NULL. The layers above validate the names. */
    char *policy, *backend, *device;
    int numa;
    uint64_t block, chunk, reserve;
    uint64_t device_limit; /* 0 if unset */
    bool oversubscribe, check, stats;
    char *accept_code;
    char *trace;
    int log;
};

/* Also sets the log level, and warns of unknown names. On failure there is nothing to release. */
ump_status ump_options_read(struct ump_options *options);
void ump_options_release(struct ump_options *options);

/*
 * The same for a caller that cannot fail. Whatever is unset or bad is 0, and nothing is logged. The
 * strings are the environment's own, so do not keep or release them.
 */
struct ump_options ump_options_peek(void);

/* The GPU that UMPOOL_DEVICE gives that pool, or UMP_CURRENT_DEVICE if it gives none. */
int ump_options_device(const struct ump_options *options, const char *pool);

bool ump_options_describe(size_t index, struct ump_option_info *info);
