/* The contents of a forest's leaves, for the cases that read and write them in list order. */
#include "scans.h"

#include <string.h>

struct leaf *leaves_by_rank(const struct forest *forest)
{
    struct leaf *copy = scratch(forest->shape.nodes, sizeof *copy);

    for (uint32_t rank = 0; rank < forest->shape.nodes; rank++)
        copy[rank] = *UMP_AT(const struct leaf, forest->leaves, forest->nth[rank]);
    assert_ok(leave_alone(UMP_USES(UMP_UPDATES(forest->leaves)), 0));
    return copy;
}

void leaves_store(const struct forest *forest, const struct leaf *by_rank)
{
    for (uint32_t rank = 0; rank < forest->shape.nodes; rank++)
        *UMP_AT(struct leaf, forest->leaves, forest->nth[rank]) = by_rank[rank];
    assert_ok(leave_alone(UMP_USES(UMP_UPDATES(forest->leaves)), 0));
}

void leaves_check(const struct forest *forest, const struct leaf *by_rank)
{
    for (uint32_t rank = 0; rank < forest->shape.nodes; rank++) {
        const void *got = UMP_AT(const struct leaf, forest->leaves, forest->nth[rank]);

        require(!memcmp(got, (const void *)&by_rank[rank], sizeof *by_rank),
                "the leaf of rank %u of %u is wrong", rank, forest->shape.nodes);
    }
}

struct ump_field leaf_field(unsigned index)
{
    const struct ump_field fields[LEAF_FIELDS] = {
        UMP_FIELD(struct leaf, i32), UMP_FIELD(struct leaf, u32), UMP_FIELD(struct leaf, i64),
        UMP_FIELD(struct leaf, u64), UMP_FIELD(struct leaf, f32), UMP_FIELD(struct leaf, f64)
    };

    return fields[index % LEAF_FIELDS];
}

long double number_at(const void *place, enum ump_type type)
{
    switch (type) {
    case UMP_INT32:
        return *(const int32_t *)place;
    case UMP_UINT32:
        return *(const uint32_t *)place;
    case UMP_INT64:
        return *(const int64_t *)place;
    case UMP_UINT64:
        return *(const uint64_t *)place;
    case UMP_FLOAT:
        return *(const float *)place;
    default:
        return *(const double *)place;
    }
}

void set_number(void *place, enum ump_type type, long double value)
{
    if (type == UMP_INT32)
        *(int32_t *)place = (int32_t)value;
    else if (type == UMP_UINT32)
        *(uint32_t *)place = (uint32_t)value;
    else if (type == UMP_INT64)
        *(int64_t *)place = (int64_t)value;
    else if (type == UMP_UINT64)
        *(uint64_t *)place = (uint64_t)value;
    else if (type == UMP_FLOAT)
        *(float *)place = (float)value;
    else
        *(double *)place = (double)value;
}

bool is_resident_and_roomy(const struct setting *setting)
{
    return uses_policy(setting, "resident") && !setting->limited &&
           strcmp(setting->machine, "windows") != 0;
}
