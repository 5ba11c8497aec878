/* Prints figures as text when they come, or as one JSON object at the end, and saves the object. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness.h"

enum bar_kind {
    BAR_NONE,
    BAR_AT_MOST, /* of the value over the baseline; with no baseline, of the value */
    BAR_BELOW,
    BAR_SPEEDUP /* the baseline over the value is at least this */
};

struct bar {
    enum bar_kind kind;
    double limit;
};

#define NO_BAR ((struct bar){ BAR_NONE, 0 })
#define AT_MOST(limit) ((struct bar){ BAR_AT_MOST, limit })
#define FASTER ((struct bar){ BAR_BELOW, 1 })
#define SPEEDUP(limit) ((struct bar){ BAR_SPEEDUP, limit })

void report_begin(void);
void report_group(const char *name, const char *about);
void report_group_end(double seconds);
void report_end(void);

void report_skip(const char *name, const char *reason);
void report_times(const char *name, const char *backend, const struct contestant *subject,
                  const struct contestant *baseline, struct bar bar);

/* `baseline_name` is NULL for a figure that stands alone. */
void report_amount(const char *name, const char *backend, const char *unit, double value,
                   const char *baseline_name, double baseline, struct bar bar);

/* One row of a matrix, whose columns are the contestants. The first row brings the heading. */
void report_matrix_row(const char *name, const char *backend, const struct contestant *cells,
                       size_t count, bool first);

#endif
