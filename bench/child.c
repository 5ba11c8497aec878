#include "child.h"

#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The loader's exit status when a shared library is missing. */
#define CANNOT_START 127

bool run_child(const char *const arguments[], char answer[static ANSWER_SIZE])
{
    char self[PATH_MAX], path[PATH_MAX];
    posix_spawn_file_actions_t actions;
    int ends[2], error, status = 0;
    ssize_t length = 0;
    pid_t child;

    if (!realpath("/proc/self/exe", self) ||
        snprintf(path, sizeof path, "%s/%s", dirname(self), arguments[0]) >= PATH_MAX)
        fail("cannot find this program's folder");
    if (pipe(ends) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO))
        fail("cannot make a pipe");
    error = posix_spawn(&child, path, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!error &&
        (waitpid(child, &status, 0) < 0 || (length = read(ends[0], answer, ANSWER_SIZE - 1)) < 0))
        fail("cannot get the answer of %s", path);
    close(ends[0]);
    answer[length] = '\0';
    if (error || (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_START))
        return false;
    if (status)
        fail("%s %s failed", path, arguments[1]);
    return true;
}
