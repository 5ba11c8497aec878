/* UMPOOL_STATS: the table that is printed at exit. */
#pragma once

#include "memory/runtime.h"

/* Keeps the counters of a pool that is going. The caller holds the runtime's lock. */
void ump_report_retire(struct ump_runtime *runtime, const struct ump_stats *stats);

/* For a layer above the pools: `print` ends the table, and may use ump_report_row. */
void ump_report_set_footer(void (*print)(void));
void ump_report_row(const struct ump_stats *stats, const char *advice);

/* Prints at most once. */
void ump_report_print(struct ump_runtime *runtime);
void ump_report_release(struct ump_runtime *runtime);

/* Lists the pools and orders that were never destroyed. It makes no CUDA call. */
void ump_report_leaks(struct ump_runtime *runtime);
