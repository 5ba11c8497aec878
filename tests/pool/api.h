/* Tests of the public interface on the host back end. Each starts with a fresh library. */
#pragma once

#include "kernels.h"
#include "tests/support/fixture.h"

struct api_test {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define NAMED(run) { #run, run }
/* clang-format on */

/* Each ends with a NULL name. */
extern const struct api_test bad_config_tests[], bad_use_tests[], option_tests[], slot_tests[],
    list_tests[], field_tests[], inline_tests[];

/* An empty pool of cells, named "cells". */
struct ump_pool *open_cells(uint64_t max_nodes, bool back_link);

/* Appends `count` new cells, each with its ref for a value. */
struct ump_list fill_cells(struct ump_pool *pool, uint32_t count);

/* The pool holds only what fill_cells gave it when it was fresh, and can still be launched on. */
void assert_cells_intact(struct ump_pool *pool, struct ump_list list, uint32_t count);
