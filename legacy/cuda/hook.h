/*
 * Hooks are linked into the application, so that they call its own copy of cudart. Each has the
 * arguments of the call that it stands for.
 */
#pragma once

#include <cuda_runtime_api.h>
#include <umpool/detail/hooks.h>
#include <umpool/heap.h>

/*
 * Declares real_NAME, which is cudart's `symbol`, and begins the definition of its hook. The
 * reference is weak, as no toolkit has every name; a program can call only those of its own.
 */
#define HOOK_AS(name, symbol, ...)                                                     \
    extern cudaError_t real_##name(__VA_ARGS__) __asm__(symbol) __attribute__((weak)); \
    OWN_HOOK(name, __VA_ARGS__)
#define HOOK(name, ...) HOOK_AS(name, #name, __VA_ARGS__)

/* The same, for a hook that never calls the real function. */
#define OWN_HOOK(name, ...)                   \
    cudaError_t ump_hook_##name(__VA_ARGS__); \
    cudaError_t ump_hook_##name(__VA_ARGS__)

/* Expands `define(suffix, stream)` for both meanings of stream 0. */
#define FOR_BOTH_DEFAULTS(define, suffix) \
    define(, cudaStreamLegacy) define(suffix, cudaStreamPerThread)

static inline cudaStream_t or_default(cudaStream_t stream, cudaStream_t zero)
{
    return stream ? stream : zero;
}

/* -1 if CUDA cannot say. */
int ump_hooks_device(void);

bool ump_hooks_is_capturing(cudaStream_t stream);

/* Leaves `error`, if it is one, for cudaGetLastError, and returns it. */
cudaError_t ump_hooks_fail(cudaError_t error);

/* The same for a launch that was not made. Unless it is fetched, the next wait reports it. */
cudaError_t ump_hooks_refuse(cudaError_t error);
cudaError_t ump_hooks_report_refusal(void);

/* Tells the heap of a wait, if `result` says that it succeeded. Returns what the program gets. */
cudaError_t ump_hooks_waited(cudaError_t result, enum ump_waited_ what, cudaStream_t stream);

/* Whether the program has given this address of the heap to cudaHostRegister. */
bool ump_hooks_is_registered(const void *address);
