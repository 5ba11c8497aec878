/* Operators that do not commute, with a value for each size of tile, and a predicate. */
#pragma once

#include "forest.h"

/* Three entries of a triangular matrix, modulo 256. It has an odd size and no alignment. */
struct shear {
    uint8_t x, y, corner;
};

struct line {
    uint64_t slope, base;
};

/* The same matrix as a shear, modulo 2^64. */
struct wide_shear {
    uint64_t x, y, corner;
};

struct matrix {
    uint64_t at[4][4];
};

UMP_DECLARE_OPERATOR(join_shears);
UMP_DECLARE_OPERATOR(join_lines);
UMP_DECLARE_OPERATOR(join_wide_shears);
UMP_DECLARE_OPERATOR(join_matrices);

/* Whether u32 is a multiple of the argument, in a leaf that is not the first of its list. */
UMP_DECLARE_PREDICATE(follows_with_multiple, struct leaf, uint32_t);

static inline UMP_HOST_DEVICE struct matrix matrix_product(const struct matrix *a,
                                                           const struct matrix *b)
{
    struct matrix product = { { { 0 } } };

    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            for (int k = 0; k < 4; k++)
                product.at[i][j] += a->at[i][k] * b->at[k][j];
    return product;
}

#ifndef __CUDACC__
/* A copy of the leaves by rank, which lasts until the case ends. */
struct leaf *leaves_by_rank(const struct forest *forest);

/* Stores such a copy, and leaves the pool wherever its policy puts it. */
void leaves_store(const struct forest *forest, const struct leaf *by_rank);

/* Compares every byte of the listed leaves. */
void leaves_check(const struct forest *forest, const struct leaf *by_rank);

/* The six numbers of a leaf, one of each ump_type. */
#define LEAF_FIELDS 6
struct ump_field leaf_field(unsigned index);
long double number_at(const void *place, enum ump_type type);
void set_number(void *place, enum ump_type type, long double value);

#define assert_invalid(call, subject, cause) assert_refused(call, UMP_ERR_INVALID, subject, cause)

/* For large cases, which run once on each back end. */
bool is_resident_and_roomy(const struct setting *setting);
#endif
