/* Runs part of a test in a child, which may crash or exit. */
#include "rig.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

char output[64 * KIB];

void read_output(FILE *file)
{
    size_t length = 0;

    rewind(file);
    /* LeakSanitizer remarks on the parent's threads, which a child does not have. */
    while (length < sizeof output - 1 &&
           fgets(output + length, (int)(sizeof output - length), file))
        if (!strstr(output + length, "was not suspended"))
            length += strlen(output + length);
    require(length < sizeof output - 1, "too much output");
    output[length] = '\0';
    fclose(file);
}

int run_child(void (*run)(void))
{
    if (UNDER_TSAN)
        skip(); /* in a child, it keeps page faults from the double */

    FILE *errors = tmpfile();
    int status;

    require(errors, "no temporary file");
    fflush(NULL);

    pid_t child = fork();

    if (!child) {
        set_option("CMOCKA_TEST_ABORT", "1");
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
        dup2(fileno(errors), STDERR_FILENO);
        signal(SIGSEGV, SIG_DFL);
        run();
        exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    read_output(errors);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
