/* Short-lived threads free each other's blocks. With an argument, they race on one too. */
#include "../witness.h"
#include <pthread.h>
#include <stdlib.h>

#define THREADS 32
#define SLOTS 1024

static long *slots[SLOTS];
static volatile long *contested;

static void *work(void *number)
{
    unsigned seed = (unsigned)(size_t)number;

    if (contested)
        ++*contested;
    for (int i = 0; i < 3000; i++) {
        long *message = malloc(8 + rand_r(&seed) % (i % 100 ? 600 : 200000));

        *message = i;
        free(__atomic_exchange_n(&slots[rand_r(&seed) % SLOTS], message, __ATOMIC_ACQ_REL));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    long *block = on_heap(calloc(1, sizeof *block));

    (void)argv;
    contested = argc > 1 ? block : NULL;
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
