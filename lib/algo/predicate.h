/* Running a user's predicate in a task. */
#pragma once

#include "algo/task.h"
#include <umpool/predicate.h>

/* Before ump_task_run: checks the predicate, and makes it the task's kernel. */
ump_status ump_predicate_adopt(struct ump_task *task, const struct ump_predicate *predicate);

/* Sets flags[rank] to 1 or 0, for each rank of the task's order. */
void ump_predicate_flag(struct ump_task *task, const struct ump_predicate *predicate,
                        uint32_t *flags);
