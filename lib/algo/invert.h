#pragma once

#include "algo/task.h"

/* Fills the rank_ of the task's arrays from their nth_. Other entries become rubbish. */
void ump_invert_order(struct ump_task *task);
