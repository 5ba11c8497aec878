/* In place of the kernels of cascade and radix: nothing splits, and nothing is sorted. */
#include "examples/cascade.h"
#include "examples/radix.h"

#include <umpool/kernel.h>

UMP_EACH(split_or_die, struct particle, p, uint32_t, percent)
{
    if (p->luck % 100 >= percent)
        ump_view_free(UMP_VIEW(0), UMP_SELF);
}

UMP_TEAM(count_up, struct branch, b, struct stage, s, 1)
{
}

UMP_TEAM(hand_down, struct branch, b, struct stage, s, 1)
{
}

UMP_TEAM(scatter, struct branch, b, struct stage, s, 1)
{
}
