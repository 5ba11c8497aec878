/* How a launch on the CPU is shared among threads. */
#include "life.h"

#include <fenv.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <umpool/kernel.h>
#include <unistd.h>

static atomic_uint arrivals;

/* A node ends only once `company` nodes have begun, so too few threads would hang. */
UMP_MAP(meet, struct cell, cell, uint32_t, company)
{
    usleep(1000);
    for (arrivals++; arrivals < company;)
        usleep(1000);
    cell->cargo[0] = (uint32_t)fegetround();
}

CASE(slow_nodes_are_shared)
{
    setenv("UMPOOL_BACKEND", "host", 1);

    struct cells cells = make_cells(4);

    OK(meet(cells.pool, 0));
    arrivals = 0;
    EXPECT(!fesetround(FE_UPWARD));
    OK(meet(cells.pool, 4));
    UMP_FOREACH (const struct cell, cell, cells.pool, &cells.list)
        EXPECT(cell->cargo[0] == FE_UPWARD);
    finish_cells(&cells);
}

/* The sleep makes even a small launch worth sharing, in pieces that split words of the bitmap. */
UMP_MAP(count_visit, struct cell, cell, uint32_t, sleeper)
{
    if (cell->value == sleeper)
        usleep(1000);
    cell->cargo[0]++;
}

CASE(each_node_is_visited_once)
{
    static const uint32_t counts[] = { 1, 31, 32, 33, 1000, 4001, 131039, 131072, 200001 };

    setenv("UMPOOL_BACKEND", "host", 1);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct cells cells = make_cells(counts[i]);
        uint32_t launches = 0;

        for (int threads = 1; threads <= 7; threads += 2) {
            omp_set_num_threads(threads);
            for (uint32_t sleeper = 0; sleeper < 40; sleeper += 13, launches++)
                OK(count_visit(cells.pool, sleeper));
        }
        UMP_FOREACH (const struct cell, cell, cells.pool, &cells.list)
            EXPECT(cell->cargo[0] == launches);
        finish_cells(&cells);
    }
}

CASE_FILE("loops", ALWAYS(slow_nodes_are_shared), ALWAYS(each_node_is_visited_once))
