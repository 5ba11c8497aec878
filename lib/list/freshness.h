/*
 * Whether an order still matches its lists. It is trusted while nothing else could have written
 * its pools. Otherwise it is compared with the links, which costs a pass, but only if a stale one
 * could lose nodes or reach past the pool, or with UMPOOL_CHECK.
 */
#pragma once

#include "list/task.h"

/* Before the pools are prepared. Refuses an order that is known to be stale. */
ump_status ump_freshness_admit(const struct ump_task *task, bool *trusted);

/* With the pools acquired. */
ump_status ump_freshness_check(struct ump_task *task, bool *trusted);

/* After the algorithm has run. */
void ump_freshness_record(const struct ump_task *task, bool succeeded, bool trusted);
