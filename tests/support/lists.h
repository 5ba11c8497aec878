/* Compares a list with an array. */
#pragma once

#include <umpool.h>

/* The list holds exactly `refs`, in order, by its links, its back links and its tail. */
void assert_list(struct ump_pool *pool, struct ump_list list, const ump_ref *refs, size_t count);
