/* fork, system and popen. */
#include "life.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_SECONDS 60
#define BUSY_THREADS 3
#define FORKS 30

/* Noted before the fork, since ThreadSanitizer starts a thread of its own in the child. */
static bool parent_had_threads;

static pid_t start_child(void)
{
    parent_had_threads = !__libc_single_threaded;

    const pid_t child = fork();

    EXPECT(child >= 0);
    if (!child)
        alarm(HANG_SECONDS);
    return child;
}

static _Noreturn void end_child(void)
{
    check_machine();
    _exit(0);
}

static void await(pid_t child)
{
    int status;

    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void work_on_a_new_pool(uint32_t count)
{
    struct cells cells = make_cells(count);

    exercise(&cells);
    finish_cells(&cells);
}

static void start_afresh(void)
{
    OK(ump_shutdown());
    work_on_a_new_pool(FEW);
}

static void use_as_a_child(struct cells *cells, struct ump_order *order)
{
    struct ump_system_info system;

    EXPECT(runs_on(cells, "host"));
    check_cells(cells);
    check_order(order, cells);
    OK(ump_get_system(&system));
    EXPECT((system.cpu_threads == 1 || !parent_had_threads) && !strcmp(system.backend, "host"));
    exercise(cells);
    OK(ump_free(cells->pool, ump_alloc(cells->pool)));
    work_on_a_new_pool(MANY);
    ump_order_destroy(order);
    finish_cells(cells);
}

CASE(child_has_the_pools_at_home)
{
    struct cells cells = make_cells(MANY);
    struct ump_order *order;
    int gate[2];
    char nothing;

    exercise(&cells);
    order = rank_cells(&cells);
    check_order(order, &cells);
    check_cells(&cells);
    EXPECT(!pipe(gate));

    const pid_t child = start_child();

    if (!child) {
        close(gate[1]);
        EXPECT(read(gate[0], &nothing, 1) == 0);
        use_as_a_child(&cells, order);
        start_afresh();
        end_child();
    }
    /* While the child shares its pages, the GPU must still see what the parent writes. */
    UMP_FOREACH (struct cell, cell, cells.pool, &cells.list)
        cell->value += 1000;
    cells.added += 1000;
    exercise(&cells);
    close(gate[1]);
    await(child);
    ump_order_destroy(order);
    finish_cells(&cells);
}

CASE(child_lacks_the_pools_that_are_away)
{
    struct ump_ensemble *ensemble = make_ensemble();
    struct cells cells = make_cells(MANY);
    struct ump_order *order;

    raise_cells(&cells);
    order = rank_cells(&cells);
    raise_cells(&cells);

    const pid_t child = start_child();

    if (!child) {
        EXPECT(!UMP_AT(const struct cell, cells.pool, 1) && ump_last_error() == UMP_ERR_LOST);
        EXPECT(last_message_has("forked child"));
        EXPECT(ump_order_nth(order, 0) == UMP_NIL && ump_last_error() == UMP_ERR_LOST);
        EXPECT(add_to_cells(cells.pool, 1) == UMP_ERR_LOST && ump_wait() == UMP_ERR_LOST);
        EXPECT(ump_ensemble_run(ensemble) == UMP_ERR_DEVICE && last_message_has("forked child"));
        work_on_a_new_pool(MANY);
        ump_ensemble_destroy(ensemble);
        ump_order_destroy(order);
        OK(ump_free(cells.pool, 1));
        OK(ump_pool_destroy(cells.pool));
        start_afresh();
        end_child();
    }
    await(child);
    OK(ump_ensemble_run(ensemble));
    check_ensemble(ensemble);
    check_order(order, &cells);
    ump_ensemble_destroy(ensemble);
    ump_order_destroy(order);
    finish_cells(&cells);
}

/* clang starts OpenMP on entry to any function that holds a region. */
static __attribute__((noinline)) void use_openmp(void)
{
    int threads = 0;

#pragma omp parallel reduction(+ : threads)
    threads++;
    EXPECT(threads > 1);
}

/* The parent never started CUDA, so the child may. */
CASE(child_of_a_program_that_used_only_openmp)
{
    use_openmp();

    const pid_t child = start_child();

    if (!child) {
        struct cells cells = make_cells(MANY);

        EXPECT(backend_is(stats_for(&cells).backend));
        exercise(&cells);
        finish_cells(&cells);
        end_child();
    }
    await(child);
}

static atomic_bool stopping;

static void *keep_busy(void *unused)
{
    while (!stopping)
        work_on_a_new_pool(FEW);
    return unused;
}

CASE(child_of_busy_threads)
{
    struct cells cells = make_cells(FEW);
    pthread_t threads[BUSY_THREADS];

    exercise(&cells);
    for (size_t i = 0; i < BUSY_THREADS; i++)
        EXPECT(!pthread_create(&threads[i], NULL, keep_busy, NULL));
    for (int i = 0; i < FORKS; i++) {
        const pid_t child = start_child();

        if (!child) {
            check_cells(&cells);
            /* A sanitizer's malloc may have been locked by a thread that the child lacks. */
            if (!SANITIZED) {
                exercise(&cells);
                work_on_a_new_pool(FEW);
            }
            end_child();
        }
        await(child);
    }
    stopping = true;
    for (size_t i = 0; i < BUSY_THREADS; i++)
        EXPECT(!pthread_join(threads[i], NULL));
    finish_cells(&cells);
}

static void *sort_new_cells(void *unused)
{
    struct cells cells = make_cells(FEW);
    struct ump_order *order;

    raise_cells(&cells); /* or they would be ranked at home */
    order = rank_cells(&cells);
    OK(ump_order_sort(order, UMP_FIELD(struct cell, value), UMP_ASCENDING));
    EXPECT(cells.list.head == 1);
    ump_order_destroy(order);
    OK(ump_pool_destroy(cells.pool));
    return unused;
}

static void sort_on_a_new_thread(void)
{
    pthread_t thread;

    EXPECT(!pthread_create(&thread, NULL, sort_new_cells, NULL) && !pthread_join(thread, NULL));
}

/* LLVM's OpenMP starts after this handler is added, so it keeps new threads out while that runs. */
CASE(gpu_work_needs_no_openmp_during_a_fork)
{
    EXPECT(!pthread_atfork(sort_on_a_new_thread, NULL, NULL));
    use_openmp();

    const pid_t child = start_child();

    if (!child)
        end_child();
    await(child);
}

/* NOLINTBEGIN(cert-env33-c): these calls are the subject */
CASE(system_and_popen)
{
    struct cells cells = make_cells(MANY);
    char line[16];

    raise_cells(&cells);

    const int status = system("exit 7");

    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 7);
    raise_cells(&cells);

    FILE *pipe = popen("echo hello", "r");

    EXPECT(pipe);
    exercise(&cells);
    EXPECT(fgets(line, sizeof line, pipe) && !strcmp(line, "hello\n") && pclose(pipe) == 0);
    finish_cells(&cells);
}
/* NOLINTEND(cert-env33-c) */

CASE_FILE("forks", ALWAYS(child_has_the_pools_at_home),
          ONLY_IF(on_mirror_or_managed, child_lacks_the_pools_that_are_away),
          ALWAYS(child_of_a_program_that_used_only_openmp), ALWAYS(child_of_busy_threads),
          ONLY_IF(on_mirror_or_managed, gpu_work_needs_no_openmp_during_a_fork),
          ALWAYS(system_and_popen))
