/* Runs the user's program once, without a shell, and times it. */
#pragma once

#include "tools/output.h"

#define TAIL_SIZE 2048

struct outcome {
    double seconds;
    char failure[MESSAGE_SIZE]; /* "" if it exited with status 0 */
    char tail[TAIL_SIZE];       /* the last lines of its stdout and stderr */
};

/* From here on, Ctrl-C and its like stop the current run in place of this process. */
void timed_run_prepare(void);

/* The signal that asked this process to stop, or 0. */
int timed_run_interrupted(void);

/* Ends this process by that signal, if there was one, so that a calling script stops too. */
void timed_run_finish(void);

/* A timeout of 0 means none. Returns an errno if the program cannot be started, or else 0. */
int timed_run(char *const *words, double timeout, struct outcome *outcome);
