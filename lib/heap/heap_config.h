/*
 * Where the heap's memory comes from, and when the heap may call CUDA. The heap outlives
 * ump_shutdown, so the choice is made once for the process.
 */
#pragma once

#include "memory/buffer.h"

#define UMP_HEAP_NAME "heap"

/* Chooses, if that is not done. It holds no lock across CUDA. NULL if CUDA refuses this thread. */
const struct ump_backend_selection *ump_heap_config_get(void);

/* NULL until the choice is made. */
const struct ump_backend_selection *ump_heap_config_peek(void);

/* The GPU that the heap's memory was allocated for. NULL if there is none, or none yet. */
struct ump_device *ump_heap_device(void);

/* Whether libumpool-legacy is in the process. */
bool ump_heap_is_relinked(void);

/* False in a stream callback, and in a forked child whose parent's heap had a GPU. */
bool ump_heap_may_call_cuda(void);

/* Between these, which nest, this thread's segments are made without CUDA. */
void ump_heap_forbid_cuda(void);
void ump_heap_allow_cuda(void);

/* Whether the hooks have seen a stream capture begin and not end. */
bool ump_heap_is_capturing(void);
