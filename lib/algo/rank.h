#pragma once

#include "algo/order.h"

/*
 * Ranks the order's lists. If `rankings` is given and is no longer the order's count, another
 * thread has just done so and may be reading the result, so nothing is done.
 */
ump_status ump_rank(const char *call, struct ump_order *order, const uint64_t *rankings);
