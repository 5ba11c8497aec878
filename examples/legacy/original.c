/* The old program: a pointer list of cells, each with an array of its own. */
#include "cells.h"

static void simulate(struct run *run, struct cell *head)
{
    for (int t = 0; t < run->steps; t++)
        for (struct cell *cell = head; cell; cell = cell->next)
            advance(cell);
}

int main(int argc, char **argv)
{
    struct run run = begin_run(argc, argv);
    struct cell *head = build(run.cells);

    run.built = now();
    simulate(&run, head);
    report(run, result_of(head));
    destroy(head);
    return 0;
}
