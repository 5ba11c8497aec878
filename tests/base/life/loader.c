/* A program that has the library only through a plugin. */
#include "plugin.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void report(int number, bool passed, const char *name)
{
    printf("%s %d - %s\n", passed ? "ok" : "not ok", number, name);
    fflush(stdout);
}

int main(void)
{
    int status = 1;

    alarm(120);
    puts("1..3");
    report(1, run_plugin("linked"), "dlopen, work, dlclose, and the thread exits");
    report(2, run_plugin("linked"), "the same again");

    const pid_t child = fork();

    if (!child)
        _exit(0);
    report(3, waitpid(child, &status, 0) == child && status == 0, "fork after dlclose");
    return 0;
}
