/*
 * A relinked program over the cudart double. The heap chooses its back end once, so each scene is a
 * process. The double makes it fail if CUDA was misused.
 */
#pragma once

#include "tests/fake_cuda/double.h"

#define MIB ((size_t)1 << 20)

#define EXPECT(condition) ((condition) ? (void)0 : disappoint(__FILE__, __LINE__, #condition))
#define OK(call) EXPECT((call) == cudaSuccess)

_Noreturn void disappoint(const char *file, int line, const char *condition);

/* Each table ends with a NULL name. */
struct scene {
    const char *name;
    void (*play)(void);
};

extern const struct scene policy_scenes[], habit_scenes[];

struct kernel {
    void (*run)(void *data);
};

typedef cudaError_t launch_call(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                size_t shared, cudaStream_t stream);

cudaError_t launch_by(launch_call *call, void (*run)(void *data), void *data, cudaStream_t stream);
cudaError_t launch(void (*run)(void *data), void *data, cudaStream_t stream);

struct node {
    struct node *next;
    long value, spare;
};

/* Every value is 1. */
struct node *build_list(size_t length);
long sum_list(const struct node *list);

/* Kernels */
void raise_all(void *list);
void raise_first(void *list);
