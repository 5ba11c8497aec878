/* Takes a sample in a new process. */
#ifndef BENCH_CHILD_H
#define BENCH_CHILD_H

#include "harness.h"

#define ANSWER_SIZE 64

/*
 * Runs a program that lies beside this one, and stores the line that it prints. Returns false if it
 * cannot start, and fails if it does.
 */
bool run_child(const char *const arguments[], char answer[static ANSWER_SIZE]);

#endif
