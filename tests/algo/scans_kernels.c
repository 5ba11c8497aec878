#include "scans.h"

#include <umpool/kernel.h>

UMP_OPERATOR(join_shears, struct shear, a, b, { 0, 0, 0 })
{
    const struct shear both = { (uint8_t)(a.x + b.x), (uint8_t)(a.y + b.y),
                                (uint8_t)(a.corner + b.corner + a.x * b.y) };

    return both;
}

UMP_OPERATOR(join_lines, struct line, f, g, { 1, 0 })
{
    const struct line both = { g.slope * f.slope, g.slope * f.base + g.base };

    return both;
}

UMP_OPERATOR(join_wide_shears, struct wide_shear, a, b, { 0, 0, 0 })
{
    const struct wide_shear both = { a.x + b.x, a.y + b.y, a.corner + b.corner + a.x * b.y };

    return both;
}

UMP_OPERATOR(join_matrices, struct matrix, a, b,
             { { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 } } })
{
    return matrix_product(&a, &b);
}

UMP_PREDICATE(follows_with_multiple, struct leaf, leaf, uint32_t, factor)
{
    return leaf->u32 % factor == 0 && UMP_PREVIOUS != UMP_NIL;
}
