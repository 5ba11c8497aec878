/* Building an order, which is the rank of each node in its lists, and keeping it up to date. */
#pragma once

#include "algo/order.h"
#include "algo/task.h"

/*
 * Ranks the order's lists. If `rankings` is given and is no longer the order's count, another
 * thread has just done so and may be reading the result, so nothing is done.
 */
ump_status ump_rank(const char *call, struct ump_order *order, const uint64_t *rankings);

/* Fills the task's rank_ (ref to rank) from nth_ (rank to ref). Other entries become undefined. */
void ump_invert_order(struct ump_task *task);

/*
 * Whether the order has so many of the pool's nodes that it pays to visit them in slot order. A
 * sequential pass over the pool, with random access to a small array, then costs less than a random
 * access to each node.
 */
static inline bool ump_order_is_dense(const struct ump_task *task)
{
    return task->arrays.length >= task->work.view[0].slots / 2;
}

/*
 * An order is trusted while nothing can have changed a link or a head. Otherwise it is compared
 * with its lists, which costs a pass, and ranked again if they differ.
 */

/* For calls that must know the order's size before they run their task. NULL is ignored. */
ump_status ump_order_refresh(const char *call, struct ump_order *order);

/* Refreshes the task's order, if it has one, and runs the task. */
ump_status ump_run_fresh(struct ump_task *task, void *data);
