/* Tests of the public interface on the host back end. Each starts with a fresh library. */
#pragma once

#include "kernels.h"
#include "tests/support/fixture.h"

/* An empty pool of cells, named "cells". */
struct ump_pool *open_cells(uint64_t max_nodes, bool back_link);

/* Appends `count` new cells, each with its ref for a value. */
struct ump_list fill_cells(struct ump_pool *pool, uint32_t count);

/* The pool holds only what fill_cells gave it when it was fresh, and can still be launched on. */
void assert_cells_intact(struct ump_pool *pool, struct ump_list list, uint32_t count);
