/* Kernels that the application launches itself, inside a bracket, on nodes of the usual shape. */
#pragma once

#include "tests/launch/shapes.h"

#include <cuda_runtime_api.h>
#include <umpool/allocate.h>

UMP_BEGIN_C_

/* Does what stir_44_4 does. It starts slowly, so that work which fails to wait for it shows. */
cudaError_t queue_stir(struct ump_view view, uint32_t salt, cudaStream_t stream);

/* Copies each live node of `from` to the same ref of `to`, as slowly. */
cudaError_t queue_copy(struct ump_view to, struct ump_view from, cudaStream_t stream);

/* Allocates `count` nodes, as slowly, and zeroes all but the first word of each, which gets 1. */
cudaError_t queue_spawn(struct ump_view view, uint32_t count, cudaStream_t stream);

UMP_END_C_

static inline UMP_HOST_DEVICE void spawn_one(struct ump_view view)
{
    const ump_ref ref = ump_view_alloc(view);

    for (uint32_t i = 0; ref != UMP_NIL && i < view.stride / 4; i++)
        UMP_VIEW_AT(uint32_t, view, ref)[i] = !i;
}

static inline UMP_HOST_DEVICE void stir_slot(struct ump_view view, ump_ref slot, uint32_t salt)
{
    if (ump_view_live(view, slot))
        stir(UMP_VIEW_AT(uint32_t, view, slot), view.stride / 4, slot, salt);
}

static inline UMP_HOST_DEVICE void copy_slot(struct ump_view to, struct ump_view from, ump_ref slot)
{
    if (ump_view_live(from, slot))
        *UMP_VIEW_AT(struct node_44_4, to, slot) = *UMP_VIEW_AT(struct node_44_4, from, slot);
}
