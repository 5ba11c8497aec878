/* Forks while another thread allocates. Each child allocates, then execs with a malloced argv. */
#include "../witness.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *churn(void *unused)
{
    size_t size;

    for (size = 1;; size = size * 5 % 3000017) {
        free(on_heap(malloc(size)));
        pthread_testcancel();
    }
    return unused;
}

int main(void)
{
    char **argv = on_heap(calloc(4, sizeof *argv));
    pthread_t thread;
    int i, status;

    argv[0] = strdup("echo");
    argv[1] = strdup("parent");
    pthread_create(&thread, NULL, churn, NULL);
    for (i = 0; i < 10; i++) {
        if (fork() == 0) {
            alarm(20); /* a lock that was held at the fork must fail the test, not hang it */
            argv[1][0] = 'P';
            argv[2] = strcpy(on_heap(malloc(16 << 2 * i)), "child");
            execvp(argv[0], argv);
            _exit(1);
        }
        if (wait(&status) < 0 || status)
            return 1;
    }
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    puts(argv[1]);
    return 0;
}
