/* Kernels that make the mistakes which UMPOOL_CHECK names. */
#pragma once

#include "forest.h"

struct slip {
    uint32_t view;
    ump_ref ref;
    bool writes;
    const void *smuggled;
};

/* The first node reads or writes the given ref of the given view. */
UMP_DECLARE_EACH(slip_in_each, struct sighting, struct slip);
UMP_DECLARE_ALONG(slip_along, struct leaf, struct slip);
