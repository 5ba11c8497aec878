#include "faults.h"

#include <umpool/kernel.h>

static UMP_HOST_DEVICE void step_on(mine *node, bool armed)
{
#ifdef __CUDA_ARCH__
    if (armed)
        __trap();
#endif
    node->value += !armed;
}

UMP_MAP(trap_in_map, struct mine, node, ump_ref, armed)
{
    step_on(node, UMP_SELF == armed);
}

UMP_EACH(trap_in_each, struct mine, node, ump_ref, armed)
{
    step_on(node, UMP_SELF == armed);
}

static __global__ void trap_kernel()
{
    __trap();
}

void queue_trap(void)
{
    trap_kernel<<<1, 1>>>();
}
