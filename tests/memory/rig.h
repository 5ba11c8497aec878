/* Each test gets a fresh library over a fresh double, and must leave no violation and no leak. */
#pragma once

#include "config.h"
#include "kernels.h"
#include "tests/fake_cuda/double.h"
#include "tests/support/fixture.h"
#include "tests/support/messages.h"

#include <stdio.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* Of managed memory. Large, as each fault costs a signal. */
#define PAGE (64 * KIB)

/* A case runs with UMPOOL_BACKEND=managed, mirror, host or auto, as its ONLY_IF allows. */
bool on_auto(const struct setting *setting);

bool rig_is_managed(void);

/* The machine that a test starts with: one 256 MiB card. Pass a changed one to dbl_reset. */
struct dbl_config rig_machine(void);

/* Ends the library's life and checks the double, then starts again on another machine. */
void rig_restart(const struct dbl_config *machine);

/* The GPU is to fail, after which nothing on it can be released. */
void rig_expect_wreck(void);

/* For the pools that this test opens from now on: their config says so, and no launch waits. */
extern bool keeps_no_pointers;

/* An empty pool whose slots take `bytes`. `policy` may be NULL. */
struct ump_pool *open_empty(const char *name, const char *policy, size_t bytes);

/* Allocates until the used range is `bytes`. A new cell's value is its ref plus `added`. */
void grow_to(struct ump_pool *pool, size_t bytes, uint32_t added);

/* A pool whose used range is `bytes`, and whose capacity is twice that. */
struct ump_pool *open_cells(const char *name, const char *policy, size_t bytes);

/* On the host: reads every cell, or adds to it. */
void assert_cells(struct ump_pool *pool, uint32_t added);
void host_adds(struct ump_pool *pool, uint32_t amount);

/* Queues the test's own kernel, which adds to every cell of a bracket's view, or multiplies. */
void own_add(cudaStream_t stream, struct ump_view view, uint32_t amount);
void own_multiply(cudaStream_t stream, struct ump_view view, uint32_t factor);

/* The same, for a kernel that only reads: it stores cell 1's value, when it runs. */
void own_peek(cudaStream_t stream, struct ump_view view, uint32_t *value);

cudaStream_t new_stream(void);

/* How often `part` occurs in the double's log. */
size_t count_calls(const char *part);

/* Waits, then zeroes the double's counters and clears its log. */
void start_counting(void);

/* Returns the status as a shell gives it, and leaves the child's stderr in `output`. */
int run_child(void (*run)(void));
void read_output(FILE *file);
extern char output[64 * KIB];

#define assert_printed(text, times) \
    require(count_in(output, text) == (times), "not %d of '%s' in: %s", times, text, output)

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)
