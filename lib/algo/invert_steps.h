#pragma once

#include "launch/step.h"
#include <umpool/order.h>

struct inversion {
    struct ump_order_view order;
    uint32_t low, span; /* the refs whose ranks this pass writes */
};

struct __attribute__((aligned(16), may_alias)) four_refs {
    ump_ref ref[4];
};

/* A GPU is told not to keep them, so that they do not push the window out of its cache. */
UMP_INLINE_ struct four_refs read_once(const struct four_refs *refs)
{
#ifdef __CUDA_ARCH__
    const uint4 words = __ldcs((const uint4 *)refs);

    return { { words.x, words.y, words.z, words.w } };
#else
    return *refs;
#endif
}

/* The order's arrays are padded, so the last four can be read whole. */
UMP_STEP(invert_window, struct inversion, v, i)
{
    const struct four_refs four = read_once((const struct four_refs *)v->order.nth_ + i);

    for (uint32_t k = 0; k < 4; k++)
        if (4 * i + k < v->order.length && four.ref[k] - v->low < v->span)
            v->order.rank_[four.ref[k]] = 4 * i + k;
}
