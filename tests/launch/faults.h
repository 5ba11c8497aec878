#pragma once

#include <umpool.h>

struct mine {
    uint64_t value;
    ump_ref next;
};

/* Each adds 1 to every value, and traps at the ref that it is given; never for UMP_NIL. */
UMP_DECLARE_MAP(trap_in_map, struct mine, ump_ref);
UMP_DECLARE_EACH(trap_in_each, struct mine, ump_ref);

/* Queues a kernel of the application's own on stream 0, which traps. */
UMP_EXTERN_C_ void queue_trap(void);
