/* Finds the first node that matches. */
#include "algo/find_steps.h"
#include "algo/freshness.h"
#include "algo/predicate.h"
#include "launch/field.h"
#include <math.h>
#include <umpool/scan.h>

/* Windows grow, so a match that is near costs little, and one that is far costs few waits. */
#define FIRST_WINDOW 16384
#define GROWTH 8

struct find {
    struct search search;
    const struct ump_predicate *predicate; /* may be NULL */
    uint32_t rank;
};

static void lay_out(struct ump_task *task, void *data)
{
    struct find *find = data;

    find->search.found = UMP_TAKE(task, uint32_t, 1);
    find->search.flags = UMP_TAKE(task, uint32_t, find->predicate ? task->arrays.length : 0);
}

static ump_status run(struct ump_task *task, void *data)
{
    struct find *find = data;
    struct search *s = &find->search;
    const uint32_t length = task->arrays.length;
    bool going = ump_step_send(&task->runner, s->found, &find->rank, sizeof find->rank);

    s->view = task->view[0];
    s->nth = task->arrays.nth_;
    if (find->predicate)
        ump_predicate_flag(task, find->predicate, s->flags);
    for (size_t window = FIRST_WINDOW; going && s->start < length && find->rank == UMP_NO_RANK;
         window *= GROWTH) {
        const uint32_t count = (uint32_t)ump_min(window, length - s->start);

        ump_step(&task->runner, find->predicate ? &find_flag : &find_value, count, s);
        going = ump_step_fetch(&task->runner, &find->rank, s->found, sizeof find->rank);
        s->start += count;
    }
    return UMP_OK;
}

static long double within(long double value, long double low, long double high)
{
    return value > high ? high : value >= low ? value : low;
}

/* Picks a number of that type with no other between it and `value`, and returns it. */
static long double pivot_near(long double value, enum ump_type type, union ump_number *pivot)
{
    switch (type) {
    case UMP_INT32:
        return pivot->i32 = (int32_t)within(value, INT32_MIN, INT32_MAX);
    case UMP_UINT32:
        return pivot->u32 = (uint32_t)within(value, 0, UINT32_MAX);
    case UMP_INT64:
        return pivot->i64 = (int64_t)within(value, INT64_MIN, INT64_MAX);
    case UMP_UINT64:
        return pivot->u64 = (uint64_t)within(value, 0, UINT64_MAX);
    case UMP_FLOAT:
        return pivot->f32 = (float)value;
    default:
        return pivot->f64 = (double)value;
    }
}

/* Any other number stands to `value` as it does to the pivot, so the GPU needs no long double. */
static void aim(struct search *s, enum ump_comparison comparison, long double value)
{
    static const unsigned standings[] = {
        [UMP_EQUAL] = LEVEL,   [UMP_NOT_EQUAL] = BELOW | ABOVE | UNORDERED,
        [UMP_LESS] = BELOW,    [UMP_LESS_EQUAL] = BELOW | LEVEL,
        [UMP_GREATER] = ABOVE, [UMP_GREATER_EQUAL] = ABOVE | LEVEL
    };
    const unsigned wanted = standings[comparison];
    const long double pivot = pivot_near(value, s->field.type, &s->pivot);

    if (isnan(value))
        s->wanted = wanted & UNORDERED ? wanted | LEVEL : 0;
    else
        s->wanted = wanted & STANDING(pivot, value) ? wanted | LEVEL : wanted & ~(unsigned)LEVEL;
}

ump_status ump_find(struct ump_order *order, uint32_t start, struct ump_field field,
                    enum ump_comparison comparison, long double value, uint32_t *rank)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_FOLLOWS, lay_out, run };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ);
    struct find find = { { .field = field, .start = start }, NULL, UMP_NO_RANK };

    if (rank)
        *rank = UMP_NO_RANK;
    if (!order || !rank)
        return ump_null_argument();
    if (comparison < UMP_EQUAL || comparison > UMP_GREATER_EQUAL)
        return ump_pool_fail(order->lists.pool, UMP_ERR_INVALID, "%s: %d is no ump_comparison",
                             __func__, (int)comparison);

    ump_status status = ump_field_check(__func__, order->lists.pool, field);

    if (status)
        return status;
    aim(&find.search, comparison, value);
    status = ump_run_fresh(&task, &find);
    if (!status)
        *rank = find.rank;
    return status;
}

ump_status ump_find_if(struct ump_order *order, uint32_t start, struct ump_predicate predicate,
                       uint32_t *rank)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_FOLLOWS, lay_out, run };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ);
    struct find find = { { .start = start }, &predicate, UMP_NO_RANK };
    ump_status status = rank ? ump_predicate_adopt(&task, &predicate) : ump_null_argument();

    if (!status)
        status = ump_run_fresh(&task, &find);
    if (rank)
        *rank = status ? UMP_NO_RANK : find.rank;
    return status;
}
