#include "work.h"

#include <string.h>
#include <unistd.h>

#define TRIALS 1001

void give_up(const char *check, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s; last message: %s\n", file, line, check, ump_last_message());
    _exit(1);
}

struct cells make_cells(uint32_t count)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);
    struct cells cells = { .list = UMP_LIST_INIT, .count = count };

    OK(ump_pool_create(&config, &cells.pool));
    for (ump_ref ref = 1; ref <= count; ref++) {
        EXPECT(ump_alloc(cells.pool) == ref);
        *UMP_AT(struct cell, cells.pool, ref) = (struct cell){ .value = ref };
        OK(ump_list_push(cells.pool, &cells.list, ref));
    }
    return cells;
}

void raise_cells(struct cells *cells)
{
    OK(add_to_cells(cells->pool, 3));
    cells->added += 3;
}

void check_cells(const struct cells *cells)
{
    ump_ref ref = cells->count;

    UMP_FOREACH (const struct cell, cell, cells->pool, &cells->list)
        EXPECT(cell->value == ref-- + cells->added);
    EXPECT(ref == 0);
}

void finish_cells(struct cells *cells)
{
    check_cells(cells);
    OK(ump_pool_destroy(cells->pool));
}

struct ump_order *rank_cells(struct cells *cells)
{
    struct ump_order *order;

    OK(ump_order_create(UMP_ONE_LIST(cells->pool, &cells->list), &order));
    return order;
}

/* Enough questions to bring the order home. */
void check_order(struct ump_order *order, const struct cells *cells)
{
    for (uint32_t rank = 0; rank < cells->count; rank += cells->count / FEW)
        EXPECT(ump_order_nth(order, rank) == cells->count - rank);
}

struct ump_ensemble *make_ensemble(void)
{
    static const struct ump_tally_config tally = { .name = "multiple" };
    struct ump_ensemble_config config = UMP_ENSEMBLE_CONFIG;
    struct ump_ensemble *ensemble;

    config.trials = TRIALS;
    config.tallies = &tally;
    config.tally_count = config.max_nodes = 1;
    OK(multiples(&config, 2, &ensemble));
    return ensemble;
}

void check_ensemble(const struct ump_ensemble *ensemble)
{
    struct ump_tally tally;

    OK(ump_ensemble_tally(ensemble, 0, &tally));
    EXPECT(tally.count == TRIALS && tally.mean == TRIALS - 1);
}

void exercise(struct cells *cells)
{
    struct ump_ensemble *ensemble = make_ensemble();
    const double count = cells->count;
    struct ump_order *order;
    double sum;

    raise_cells(cells);
    OK(ump_sum(cells->pool, UMP_FIELD(struct cell, value), &sum));
    EXPECT(sum == count * (count + 1) / 2 + count * cells->added);
    order = rank_cells(cells);
    OK(ump_order_sort(order, UMP_FIELD(struct cell, value), UMP_ASCENDING));
    EXPECT(cells->list.head == 1);
    OK(ump_order_sort(order, UMP_FIELD(struct cell, value), UMP_DESCENDING));
    check_order(order, cells);
    check_cells(cells);
    ump_order_destroy(order);
    OK(ump_ensemble_run(ensemble));
    check_ensemble(ensemble);
    ump_ensemble_destroy(ensemble);
    OK(ump_wait());
}

struct ump_stats stats_for(const struct cells *cells)
{
    struct ump_stats stats;

    OK(ump_pool_stats(cells->pool, &stats));
    return stats;
}

bool runs_on(const struct cells *cells, const char *backend)
{
    return !strcmp(stats_for(cells).backend, backend);
}

bool last_message_has(const char *text)
{
    return strstr(ump_last_message(), text) != NULL;
}
