/* A program of its own, since the heap looks at whether the executable can fork. */
#include "tests/heap/legacy/fake_cuda/relinked.h"

#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    struct node *list = build_list(1000);
    char *arguments[] = { strdup("sh"), strdup("-c"), strdup("exit 7"), NULL };
    int status;

    OK(launch(raise_all, list, NULL));
    OK(cudaDeviceSynchronize());

    pid_t child = fork();

    if (!child) {
        raise_all(list);
        EXPECT(sum_list(list) == 3000 && sum_list(build_list(200000)) == 200000);
        EXPECT(!dbl_violations());
        execvp(arguments[0], arguments);
        _exit(1);
    }
    for (int i = 0; i < 3; i++)
        free(arguments[i]);
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
    OK(launch(raise_all, list, NULL));
    OK(cudaDeviceSynchronize());
    EXPECT(sum_list(list) == 3000);
    return 0;
}
