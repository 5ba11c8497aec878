/* The life of a process. The program runs itself once for each test, with LIFE_TEST naming it. */
#include "life.h"

#include "tests/support/fixture.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_SECONDS 120

static const struct scenario {
    const char *name;
    void (*run)(void);
    bool needs_gpu;
} scenarios[] = {
/* clang-format off */
#define ANYWHERE(run) { #run, run, false }
#define ON_GPU(run) { #run, run, true }
    /* clang-format on */
    ANYWHERE(exit_handler_before_cuda_goes),
    ANYWHERE(exit_handler_after_cuda_has_gone),
    ANYWHERE(destructor_after_cuda_has_gone),
    ANYWHERE(child_has_the_pools_at_home),
    ON_GPU(child_lacks_the_pools_that_are_away),
    ANYWHERE(child_of_a_program_that_used_only_openmp),
    ANYWHERE(child_of_busy_threads),
    ON_GPU(gpu_work_needs_no_openmp_during_a_fork),
    ANYWHERE(system_and_popen),
    ANYWHERE(threads_that_exit),
    ANYWHERE(destroy_while_a_kernel_runs),
    ANYWHERE(threads_with_their_own_pools),
    ANYWHERE(slow_nodes_are_shared),
    ANYWHERE(each_node_is_visited_once),
    ANYWHERE(each_process_has_its_own_trace),
    ANYWHERE(low_address_limit),
    ANYWHERE(low_data_limit),
    ANYWHERE(no_thread_can_start),
    ANYWHERE(many_small_pools),
    ANYWHERE(memory_is_given_back),
#if UMP_HAVE_CUDA
    ON_GPU(one_pool_on_two_streams),
#endif
#ifdef ON_DOUBLE
    ON_GPU(reset_under_live_pools),
    ON_GPU(reset_with_nothing_to_lose),
    ON_GPU(fault_after_a_dlclose),
#endif
};

static const struct target {
    const char *name, *backend, *variable, *value;
} targets[] = {
#ifdef ON_DOUBLE
    { "linux/mirror", "mirror", "DBL_PROFILE", "linux" },
    { "linux/managed", "managed", "DBL_PROFILE", "linux" },
    { "windows/managed", "managed", "DBL_PROFILE", "windows" },
    { "checked/mirror", "mirror", "UMPOOL_CHECK", "1" },
#else
    { "host", "host", "UMPOOL_CHECK", "0" },
    { "mirror", "mirror", "UMPOOL_CHECK", "0" },
    { "managed", "managed", "UMPOOL_CHECK", "0" },
#endif
};

struct trial {
    char name[96];
    const struct scenario *scenario;
    const struct target *target;
};

bool backend_is(const char *backend)
{
    const char *asked = getenv("UMPOOL_BACKEND");

    return asked && !strcmp(asked, backend);
}

void check_machine(void)
{
#ifdef ON_DOUBLE
    EXPECT(dbl_violations() == 0);
#endif
}

static void run_in_a_process(void **state)
{
    const struct trial *trial = *state;
    char *arguments[] = { "life", NULL };
    pid_t child;
    int status;

    /* In a child it maps a stack before our fork handler runs, just where the managed pool was. */
    if (UNDER_TSAN && strstr(trial->name, "managed/child_lacks"))
        skip();
    /* Its shadow of so many pools takes more mappings than Linux allows. */
    if (UNDER_TSAN && strstr(trial->name, "many_small_pools"))
        skip();
    unsetenv("DBL_PROFILE");
    if (backend_problem(trial->target->backend))
        skip();
    set_option(trial->target->variable, trial->target->value);
    set_option("LIFE_TEST", trial->scenario->name);
    set_option("OMP_NUM_THREADS", "4");
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    require(status == 0, "the wait status is %#x; see standard error", status);
}

static int run_here(const char *name)
{
    alarm(HANG_SECONDS);
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (!strcmp(scenarios[i].name, name)) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}

int main(int argc, char **argv)
{
    static struct trial trials[COUNT_OF(targets) * COUNT_OF(scenarios)];
    static struct CMUnitTest tests[COUNT_OF(trials)];
    const char *only = getenv("LIFE_TEST");
    size_t count = 0;

    if (only)
        return run_here(only);
    select_tests(argc, argv);
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        struct trial *trial = &trials[count];

        trial->target = &targets[i / COUNT_OF(scenarios)];
        trial->scenario = &scenarios[i % COUNT_OF(scenarios)];
        if (trial->scenario->needs_gpu && !strcmp(trial->target->backend, "host"))
            continue;
        snprintf(trial->name, sizeof trial->name, "%s/%s", trial->target->name,
                 trial->scenario->name);
        tests[count++] = (struct CMUnitTest){ trial->name, run_in_a_process, NULL, NULL, trial };
    }
    return _cmocka_run_group_tests("life", tests, count, NULL, NULL) != 0;
}
