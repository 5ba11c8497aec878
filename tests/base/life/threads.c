/* Threads, streams, and work that is still queued. */
#include "life.h"

#include <pthread.h>

#if UMP_HAVE_CUDA
#include "tests/launch/own_kernels.h"
#endif

/* More than a pool has cursors. */
#define GENERATIONS 300
#define AT_ONCE 8
#define TURNS 10

struct estate {
    struct cells cells;
    struct ump_pool *counted;
    struct ump_order *order;
    struct ump_ensemble *ensemble;
};

static void *found(void *data)
{
    struct estate *estate = data;

    estate->cells = make_cells(FEW);
    estate->counted = make_cells(0).pool;
    raise_cells(&estate->cells);
    estate->order = rank_cells(&estate->cells);
    estate->ensemble = make_ensemble();
    return NULL;
}

static void *add_and_leave(void *data)
{
    struct estate *estate = data;

    EXPECT(ump_alloc(estate->counted) != UMP_NIL);
    raise_cells(&estate->cells);
    return NULL;
}

static void in_a_thread(void *(*run)(void *), void *data)
{
    pthread_t thread;

    EXPECT(!pthread_create(&thread, NULL, run, data) && !pthread_join(thread, NULL));
}

CASE(threads_that_exit)
{
    struct estate estate;
    uint64_t count;

    in_a_thread(found, &estate);
    for (int i = 0; i < GENERATIONS; i++)
        in_a_thread(add_and_leave, &estate);
    OK(ump_pool_count(estate.counted, &count));
    EXPECT(count == GENERATIONS);
    check_order(estate.order, &estate.cells);
    OK(ump_ensemble_run(estate.ensemble));
    check_ensemble(estate.ensemble);
    ump_ensemble_destroy(estate.ensemble);
    ump_order_destroy(estate.order);
    OK(ump_pool_destroy(estate.counted));
    finish_cells(&estate.cells);
    OK(ump_shutdown());
}

#if UMP_HAVE_CUDA
static cudaStream_t new_stream(void)
{
    cudaStream_t stream;

    EXPECT(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void copy_on(cudaStream_t stream, struct cells *to, const struct cells *from)
{
    struct ump_bracket bracket;

    OK(ump_begin(&bracket, UMP_USES(UMP_UPDATES(to->pool), UMP_READS(from->pool)), stream));
    EXPECT(!queue_copy(bracket.view[0], bracket.view[1], stream));
    OK(ump_end(&bracket));
    to->added = from->added;
}

/* Each copy would lose a raise if it ran out of turn. */
static void take_turns(struct cells *cells, size_t stream_count)
{
    struct cells other = make_cells(cells->count);
    const cudaStream_t streams[] = { new_stream(), new_stream() };

    for (int turn = 0; turn < TURNS; turn++) {
        raise_cells(cells);
        copy_on(streams[0], &other, cells);
        copy_on(streams[stream_count - 1], cells, &other);
    }
    EXPECT(!cudaStreamDestroy(streams[0]) && !cudaStreamDestroy(streams[1]));
    finish_cells(&other);
}

CASE(one_pool_on_two_streams)
{
    struct cells cells = make_cells(MANY);

    take_turns(&cells, 2);
    exercise(&cells);
    finish_cells(&cells);
}
#endif

CASE(destroy_while_a_kernel_runs)
{
    struct cells parents = make_cells(MANY), young = make_cells(0);
    double sum;

    raise_cells(&parents);

    struct ump_order *order = rank_cells(&parents);

    raise_cells(&parents);
    OK(breed(UMP_USES(UMP_READS(parents.pool), UMP_ALLOCATES(young.pool, MANY)), 0));
#if UMP_HAVE_CUDA
    if (!backend_is("host")) {
        struct cells source = make_cells(MANY), copy = make_cells(MANY);
        cudaStream_t stream = new_stream();

        raise_cells(&source);
        copy_on(stream, &copy, &source);
        OK(ump_pool_destroy(source.pool));
        finish_cells(&copy);
        EXPECT(!cudaStreamDestroy(stream));
    }
#endif
    raise_cells(&parents);
    OK(ump_pool_destroy(parents.pool));
    ump_order_destroy(order);
    OK(ump_sum(young.pool, UMP_FIELD(struct cell, value), &sum));
    EXPECT(sum == MANY * (MANY + 1.0) / 2 + MANY * 6.0);
    OK(ump_pool_destroy(young.pool));
    OK(ump_wait());
}

static void *work_alone(void *unused)
{
    struct cells cells = make_cells(MANY / 20);

    exercise(&cells);
#if UMP_HAVE_CUDA
    if (!backend_is("host"))
        take_turns(&cells, 1);
#endif
    finish_cells(&cells);
    return unused;
}

CASE(threads_with_their_own_pools)
{
    pthread_t threads[AT_ONCE];

    for (size_t i = 0; i < AT_ONCE; i++)
        EXPECT(!pthread_create(&threads[i], NULL, work_alone, NULL));
    for (size_t i = 0; i < AT_ONCE; i++)
        EXPECT(!pthread_join(threads[i], NULL));
    OK(ump_shutdown());
}

#if UMP_HAVE_CUDA
#define CUDA_CASES ONLY_IF(on_mirror_or_managed, one_pool_on_two_streams)
#else
#define CUDA_CASES
#endif

CASE_FILE("threads", ALWAYS(threads_that_exit), ALWAYS(destroy_while_a_kernel_runs),
          ALWAYS(threads_with_their_own_pools), CUDA_CASES)
