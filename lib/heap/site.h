/* Where the heap's memory comes from. It is settled once, and outlives every runtime. */
#pragma once

#include "memory/backend.h"

#define UMP_HEAP_NAME "heap"

struct ump_site {
    const struct ump_backend *backend;
    const char *reason;
    struct ump_device *device; /* NULL with the host back end; it has no streams */
    bool oversubscribe;
    bool gpu_refused; /* the host back end was asked for */
    uint64_t device_limit;
};

/* NULL if CUDA does not allow this thread to ask. It holds no lock, and never fails otherwise. */
const struct ump_site *ump_site_settle(void);

/* NULL until it is settled. */
const struct ump_site *ump_site_peek(void);

/* The heap's record of a card, or NULL if CUDA cannot describe it. */
struct ump_device *ump_site_card(int index, int *error);
