/* The cases. Each has a process to itself, with UMPOOL_BACKEND set. */
#pragma once

#include "config.h"
#include "tests/support/sanitized.h"
#include "work.h"

#ifdef ON_DOUBLE
#include "tests/fake_cuda/double.h"
#endif

bool backend_is(const char *backend);

/* No call so far has broken CUDA's rules, where the machine can tell. */
void check_machine(void);

void exit_handler_before_cuda_goes(void);
void exit_handler_after_cuda_has_gone(void);
void destructor_after_cuda_has_gone(void);

void child_has_the_pools_at_home(void);
void child_lacks_the_pools_that_are_away(void);
void child_of_a_program_that_used_only_openmp(void);
void child_of_busy_threads(void);
void gpu_work_needs_no_openmp_during_a_fork(void);
void system_and_popen(void);

void threads_that_exit(void);
void destroy_while_a_kernel_runs(void);
void threads_with_their_own_pools(void);
void one_pool_on_two_streams(void);

void slow_nodes_are_shared(void);
void each_node_is_visited_once(void);
void each_process_has_its_own_trace(void);

void low_address_limit(void);
void low_data_limit(void);
void no_thread_can_start(void);
void many_small_pools(void);
void memory_is_given_back(void);

void reset_under_live_pools(void);
void reset_with_nothing_to_lose(void);
void fault_after_a_dlclose(void);
