/*
 * Work in a child process. The command's own process never touches CUDA, so that a child can start
 * it afresh, and a crash or a fault cannot take the report with it.
 */
#pragma once

#include "tools/output.h"
#include <stdbool.h>

/* Zeroed memory that children write and the parent reads. It lasts as long as the process. */
void *shared_memory(size_t bytes);

/* Runs work(data) in a child. If that does not end normally and in time, `problem` says how. */
bool isolate(void (*work)(void *data), void *data, char problem[MESSAGE_SIZE]);

/* In the child: starts its time limit again. */
void isolate_extend(void);

/* Such as "exited with status 3", for a status from waitpid. */
void describe_end(int status, char text[MESSAGE_SIZE]);
