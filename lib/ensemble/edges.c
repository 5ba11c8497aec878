#include "ensemble/edges.h"

#include <math.h>

/* The greatest power of ten that a double holds exactly. */
#define MOST_DECIMALS 22

static double snapped(double value)
{
    return fabs(value - round(value)) < fabs(value) * 0x1p-50 ? round(value) : value;
}

double ump_scale_of(double resolution)
{
    return resolution == 0 ? 1 : snapped(1 / resolution);
}

double ump_in_units(double value, double scale)
{
    return (scale == 1 ? value : snapped(value * scale)) + 0.0; /* never -0 */
}

struct ump_edges ump_edges_of(double low, double high, uint32_t bins)
{
    double scale = 1;

    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        const struct ump_edges whole = { rint(low * scale), rint(high * scale), scale, bins };

        if (whole.low / scale == low && whole.high / scale == high)
            return whole;
        scale *= 10;
    }
    return (struct ump_edges){ low, high, 1, bins };
}

double ump_edge(const struct ump_edges *edges, uint32_t index)
{
    if (index == 0 || index == edges->bins)
        return (index ? edges->high : edges->low) / edges->scale;

    /* Rounding the sum only once keeps a whole-numbered edge exact. */
    const double lower = edges->low * (edges->bins - index);
    const double lost = fma(edges->low, edges->bins - index, -lower);

    return (fma(edges->high, index, lower) + lost) / (edges->scale * edges->bins);
}
