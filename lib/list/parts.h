/* Checks on the parts of nodes that a call names. */
#pragma once

#include "list/order.h"
#include <umpool/field.h>

/* It must lie inside a node, and have that alignment in all of them. */
ump_status ump_part_check(const char *call, const struct ump_pool *pool, struct ump_part part,
                          size_t alignment);

/* For a part of the order's nodes or of its owners, which must also spare links and heads. */
ump_status ump_part_check_output(const char *call, const struct ump_order *order,
                                 const struct ump_pool *pool, struct ump_part part,
                                 size_t alignment);
