/*
 * Keeps an order in step with its lists. It is trusted while nothing can have changed a link or a
 * head. Otherwise it is compared with them, which costs a pass, and ranked again if they differ.
 */
#pragma once

#include "algo/task.h"

/* For calls that must know the order's size before they run their task. NULL is ignored. */
ump_status ump_order_refresh(const char *call, struct ump_order *order);

/* Refreshes the task's order, if it has one, and runs the task. */
ump_status ump_run_fresh(struct ump_task *task, void *data);
