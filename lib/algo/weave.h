/* The last part of every relinking: making the lists match the order's arrays. */
#pragma once

#include "algo/task.h"

/*
 * Whether to touch the order's nodes in slot order. A pass over the whole pool and a random access
 * to a dense array then cost less than a random access to each node.
 */
static inline bool ump_covers_much(const struct ump_task *task)
{
    return task->arrays.length >= task->view[0].slots / 2;
}

/* Fills firsts_ from starts_. */
void ump_weave_firsts(struct ump_task *task);

/* Takes the order's refs from `nth`, which may be nth_. Fills rank_, and writes links and heads. */
void ump_weave(struct ump_task *task, const ump_ref *nth);
