/* Processes that share UMPOOL_TRACE. */
#include "life.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAUNCH "\"name\":\"add_to_cells\",\"cat\":\"launch\""

static void launch(int times)
{
    struct cells cells = make_cells(FEW);

    while (times--)
        raise_cells(&cells);
    finish_cells(&cells);
}

/* Checks the file of a process, and removes it. A NULL name stands for the one with its id. */
static void check_trace(pid_t process, const char *name, int launches)
{
    static char text[1 << 16];
    char own[32];

    snprintf(own, sizeof own, "run.%d.json", (int)process);
    name = name ? name : own;

    FILE *file = fopen(name, "r");

    EXPECT(file);

    const size_t length = fread(text, 1, sizeof text - 1, file);

    text[length] = '\0';
    EXPECT(!fclose(file) && !unlink(name));
    EXPECT(!strncmp(text, "{\"traceEvents\":[", 16) && strstr(text, "]}") == text + length - 3);
    for (char *at = text; (at = strstr(at, "\"pid\":")); at++)
        EXPECT(strtol(at + 6, NULL, 10) == process);
    for (const char *at = text; (at = strstr(at, LAUNCH)); at++)
        launches--;
    EXPECT(launches == 0);
}

static pid_t await(pid_t child)
{
    int status;

    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    return child;
}

static pid_t run_again(const char *role)
{
    char *arguments[] = { "life", NULL };
    pid_t child;

    setenv("TRACE_ROLE", role, 1);
    EXPECT(!posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ));
    return await(child);
}

static void be_a_family(void)
{
    launch(1);

    const pid_t forked = fork();

    if (!forked) {
        launch(3);
        _exit(0);
    }
    await(forked);

    const pid_t spawned = run_again("child");

    setenv("OMPI_COMM_WORLD_RANK", "5", 1);
    check_trace(run_again("child"), "run.rank5.json", 2);
    check_trace(forked, NULL, 3);
    check_trace(spawned, NULL, 2);
    launch(4);
}

/* The child has come and gone before its parent first uses the library. */
static void be_late(void)
{
    const pid_t child = run_again("child");

    launch(1);
    check_trace(child, "run.json", 2);
    check_trace(getpid(), NULL, 1);
}

CASE(each_process_has_its_own_trace)
{
    const char *role = getenv("TRACE_ROLE");
    char folder[] = "traces-XXXXXX";

    if (role) {
        if (!strcmp(role, "family"))
            be_a_family();
        else if (!strcmp(role, "late"))
            be_late();
        else
            launch(2);
        return;
    }
    EXPECT(mkdtemp(folder) && !chdir(folder));
    setenv("UMPOOL_TRACE", "run.json", 1);
    setenv("OMPI_COMM_WORLD_RANK", "0", 1);
    run_again("child"); /* an earlier run's file is replaced */
    check_trace(run_again("family"), "run.json", 5);
    run_again("late");
    EXPECT(!chdir("..") && !rmdir(folder));
}

CASE_FILE("traces", ALWAYS(each_process_has_its_own_trace))
