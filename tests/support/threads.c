#include "threads.h"

#include "check.h"

#include <pthread.h>

struct worker {
    pthread_t thread;
    unsigned index;
    thread_work work;
    void *context;
    const char *problem;
};

static pthread_barrier_t barrier;

void meet_threads(void)
{
    pthread_barrier_wait(&barrier);
}

static void *start(void *argument)
{
    struct worker *worker = argument;

    meet_threads();
    worker->problem = worker->work(worker->index, worker->context);
    return NULL;
}

void run_threads(thread_work work, void *context)
{
    struct worker workers[THREADS];

    assert_int_equal(pthread_barrier_init(&barrier, NULL, THREADS), 0);
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){ .index = i, .work = work, .context = context };
        assert_int_equal(pthread_create(&workers[i].thread, NULL, start, &workers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    pthread_barrier_destroy(&barrier);
    for (unsigned i = 0; i < THREADS; i++)
        require(!workers[i].problem, "thread %u: %s", i, workers[i].problem);
}
