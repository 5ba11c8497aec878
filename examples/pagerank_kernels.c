/* No thread walks a list, since a hub's would keep the whole GPU waiting. */
#include "pagerank.h"

#include <math.h>
#include <umpool/kernel.h>

UMP_EACH(carry_rank, struct edge, e, int, unused)
{
    e->carried = UMP_VIEW_AT(const struct share, UMP_VIEW(1), e->source)->rank;
}

UMP_EACH(settle_rank, struct vertex, v, struct iteration, iteration)
{
    const double rank = iteration.base + DAMPING * v->inflow, change = fabs(rank - v->rank);
    const uint32_t out_degree = v->out_degree;

    v->rank = rank;
    v->change = change;
    v->dangling = out_degree ? 0 : rank;
    UMP_VIEW_AT(struct share, UMP_VIEW(1), UMP_SELF)->rank = out_degree ? rank / out_degree : 0;
}
