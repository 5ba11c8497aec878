/*
 * Pools, orders and ensembles with known contents. A failed check ends the process, so checks work
 * in threads, children and exit handlers.
 */
#pragma once

#include "kernels.h"

#define EXPECT(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
#define OK(call) EXPECT((call) == UMP_OK)
_Noreturn void give_up(const char *check, const char *file, int line);

/* Enough for the mirror to page-lock them, and for every loop to use threads. */
#define MANY 50000
#define FEW 100

/* One list, from ref `count` down to ref 1. A cell's value is its ref plus `added`. */
struct cells {
    struct ump_pool *pool;
    struct ump_list list;
    uint32_t count, added;
};

struct cells make_cells(uint32_t count);
void raise_cells(struct cells *cells); /* queues a launch */
void check_cells(const struct cells *cells);
void finish_cells(struct cells *cells); /* checks and destroys them */

struct ump_order *rank_cells(struct cells *cells);
void check_order(struct ump_order *order, const struct cells *cells);

struct ump_ensemble *make_ensemble(void);
void check_ensemble(const struct ump_ensemble *ensemble); /* that has run */

/* Launches, sums, ranks and sorts them, and runs an ensemble. */
void exercise(struct cells *cells);

struct ump_stats stats_for(const struct cells *cells);
bool runs_on(const struct cells *cells, const char *backend);
bool last_message_has(const char *text);
