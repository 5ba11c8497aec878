/* Allocates before main, in an OpenMP loop, in threads as they exit, and after main. */
#include "../witness.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT 20000
#define THREADS 8

static long *early, *cells[COUNT];
static pthread_key_t key;

static long *box(long value)
{
    long *cell = on_heap(malloc(sizeof *cell * (1 + value % 30)));

    *cell = value;
    return cell;
}

static long unbox(long *cell)
{
    long value = *cell;

    free(cell);
    return value;
}

__attribute__((constructor)) static void before_main(void)
{
    early = box(7);
}

__attribute__((destructor)) static void last_of_all(void)
{
    printf("destructor %ld\n", unbox(box(unbox(early))));
}

static void after_main(void)
{
    printf("atexit %ld\n", unbox(box(9)));
}

static void leave_thread(void *cell)
{
    unbox(box(unbox(cell)));
}

static void *run_thread(void *cell)
{
    pthread_setspecific(key, box(1));
    return box(2 * unbox(cell));
}

int main(void)
{
    pthread_t threads[THREADS];
    long i, sum = 0;
    void *result;

    atexit(after_main);
#pragma omp parallel for num_threads(4)
    for (i = 0; i < COUNT; i++)
        cells[i] = box(i);
#pragma omp parallel for num_threads(4) reduction(+ : sum)
    for (i = 0; i < COUNT; i++)
        sum += unbox(cells[COUNT - 1 - i]);

    pthread_key_create(&key, leave_thread);
    for (i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_thread, box(i));
    for (i = 0; i < THREADS; i++) {
        pthread_join(threads[i], &result);
        sum += unbox(result);
    }
    printf("%ld\n", sum);
    return 0;
}
