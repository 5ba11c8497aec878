#pragma once

#include <umpool.h>

struct item {
    uint32_t value, key, total;
    ump_ref next, partner;
    uint32_t padding[11];
};

/* None of these gives the same result if it runs twice on a node. */
UMP_DECLARE_MAP(stir, struct item, uint32_t);
UMP_DECLARE_EACH(blend, struct item, uint32_t); /* with the same ref of the second pool */
UMP_DECLARE_EACH(breed, struct item, uint32_t); /* some nodes get a child, and some are freed */
UMP_DECLARE_ALONG(add_rank, struct item, uint32_t);

UMP_DECLARE_MAP(visit, const struct item, uint32_t);
UMP_DECLARE_PREDICATE(multiple_of, struct item, uint32_t);
