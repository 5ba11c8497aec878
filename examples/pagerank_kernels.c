/* One iteration is two launches, so that no vertex reads a field while another writes it. */
#include "pagerank.h"

#include <math.h>
#include <umpool/kernel.h>

UMP_MAP(offer_rank, struct vertex, v, int, unused)
{
    v->share = v->out_degree ? v->rank / v->out_degree : 0;
    v->dangling = v->out_degree ? 0 : v->rank;
}

/* Not a map, since it reads other nodes. Each vertex walks its own list, so it needs no atomics. */
UMP_EACH(collect_rank, struct vertex, v, struct iteration, iteration)
{
    const struct ump_view vertices = UMP_VIEW(0), edges = UMP_VIEW(1);
    double sum = 0, lost = 0;

    /* Kahan's sum. Rounding over a hub's million edges would keep the change above 1e-12. */
    UMP_VIEW_FOREACH (const struct edge, e, edges, &v->in) {
        double term = UMP_VIEW_AT(const struct vertex, vertices, e->source)->share - lost;
        double next = sum + term;

        lost = (next - sum) - term;
        sum = next;
    }

    double rank = iteration.base + DAMPING * sum;
    v->change = fabs(rank - v->rank);
    v->rank = rank;
}
