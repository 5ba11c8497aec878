/* Queries that compare a field of each node: finding the first match, and histograms. */
#include "algo/operands.h"
#include "algo/rank.h"
#include "algo/search_steps.h"
#include "launch/field.h"
#include <inttypes.h>
#include <math.h>
#include <umpool/scan.h>

/* The search covers growing windows, so an early match is cheap and a late one needs few waits. */
#define FIRST_WINDOW 16384
#define GROWTH 8

struct find {
    struct search search;
    const struct ump_predicate *predicate; /* may be NULL */
    uint32_t rank;
};

static void lay_out_find(struct ump_task *task, void *data)
{
    struct find *find = data;

    find->search.found = UMP_TAKE(task, uint32_t, 1);
    find->search.flags = UMP_TAKE(task, uint32_t, find->predicate ? task->arrays.length : 0);
}

static ump_status run_find(struct ump_task *task, void *data)
{
    struct find *find = data;
    struct search *s = &find->search;
    const uint32_t length = task->arrays.length;
    bool going = ump_step_send(&task->work.runner, s->found, &find->rank, sizeof find->rank);

    s->view = task->work.view[0];
    s->nth = task->arrays.nth_;
    if (find->predicate)
        ump_predicate_flag(task, find->predicate, s->flags);
    for (size_t window = FIRST_WINDOW; going && s->start < length && find->rank == UMP_NO_RANK;
         window *= GROWTH) {
        const uint32_t count = (uint32_t)ump_min(window, length - s->start);

        ump_step(&task->work.runner, find->predicate ? &find_flag : &find_value, count, s);
        going = ump_step_fetch(&task->work.runner, &find->rank, s->found, sizeof find->rank);
        s->start += count;
    }
    return UMP_OK;
}

static long double clamp_to(long double value, long double low, long double high)
{
    return value > high ? high : value >= low ? value : low;
}

/* Picks a number of that type with no other between it and `value`, and returns it. */
static long double choose_pivot(long double value, enum ump_type type, union ump_number *pivot)
{
    switch (type) {
    case UMP_INT32:
        return pivot->i32 = (int32_t)clamp_to(value, INT32_MIN, INT32_MAX);
    case UMP_UINT32:
        return pivot->u32 = (uint32_t)clamp_to(value, 0, UINT32_MAX);
    case UMP_INT64:
        return pivot->i64 = (int64_t)clamp_to(value, INT64_MIN, INT64_MAX);
    case UMP_UINT64:
        return pivot->u64 = (uint64_t)clamp_to(value, 0, UINT64_MAX);
    case UMP_FLOAT:
        return pivot->f32 = (float)value;
    default:
        return pivot->f64 = (double)value;
    }
}

/*
 * Any number but the pivot compares with `value` as with the pivot, so the GPU needs no long
 * double.
 */
static void set_comparison(struct search *s, enum ump_comparison comparison, long double value)
{
    static const unsigned relations[] = {
        [UMP_EQUAL] = LEVEL,   [UMP_NOT_EQUAL] = BELOW | ABOVE | UNORDERED,
        [UMP_LESS] = BELOW,    [UMP_LESS_EQUAL] = BELOW | LEVEL,
        [UMP_GREATER] = ABOVE, [UMP_GREATER_EQUAL] = ABOVE | LEVEL
    };
    const unsigned wanted = relations[comparison];
    const long double pivot = choose_pivot(value, s->field.type, &s->pivot);

    if (isnan(value))
        s->wanted = wanted & UNORDERED ? wanted | LEVEL : 0;
    else
        s->wanted = wanted & RELATION(pivot, value) ? wanted | LEVEL : wanted & ~(unsigned)LEVEL;
}

ump_status ump_find(struct ump_order *order, uint32_t start, struct ump_field field,
                    enum ump_comparison comparison, long double value, uint32_t *rank)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_FOLLOWS, lay_out_find, run_find };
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
    set_comparison(&find.search, comparison, value);
    status = ump_run_fresh(&task, &find);
    if (!status)
        *rank = find.rank;
    return status;
}

ump_status ump_find_if(struct ump_order *order, uint32_t start, struct ump_predicate predicate,
                       uint32_t *rank)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_FOLLOWS, lay_out_find, run_find };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ);
    struct find find = { { .start = start }, &predicate, UMP_NO_RANK };
    ump_status status = rank ? ump_predicate_adopt(&task, &predicate) : ump_null_argument();

    if (!status)
        status = ump_run_fresh(&task, &find);
    if (rank)
        *rank = status ? UMP_NO_RANK : find.rank;
    return status;
}

#define MOST_BINS (UINT32_C(1) << 31)

struct histogram {
    struct binning binning;
    uint32_t *counts;
    uint32_t outliers[FIRST_BIN];
};

static void count_on_cpu(const struct ump_job_ *job)
{
    const struct binning t = *(const struct binning *)job->arguments;
    const uint32_t counts = FIRST_BIN + t.bins;
    uint32_t own[PRIVATE_COUNTS] = { 0 };

    for (uint32_t rank = job->begin; rank < job->end; rank++) {
        const uint32_t count = count_for(&t, rank);

        if (count < PRIVATE_COUNTS)
            own[count]++;
        else
            ump_atomic_add_u32(&t.counts[count], 1);
    }
    for (uint32_t i = 0; i < counts && i < PRIVATE_COUNTS; i++)
        if (own[i])
            ump_atomic_add_u32(&t.counts[i], own[i]);
}

UMP_WHOLE_STEP(histogram_count, struct binning, count_on_cpu);

static void lay_out_histogram(struct ump_task *task, void *data)
{
    struct binning *t = &((struct histogram *)data)->binning;

    t->counts = UMP_TAKE(task, uint32_t, FIRST_BIN + t->bins);
}

static ump_status run_histogram(struct ump_task *task, void *data)
{
    struct histogram *h = data;
    struct binning *t = &h->binning;

    t->view = task->work.view[0];
    t->nth = task->arrays.nth_;
    ump_step_zero(&task->work.runner, t->counts, (FIRST_BIN + t->bins) * sizeof *t->counts);
    ump_step(&task->work.runner, &histogram_count, task->arrays.length, t);
    ump_step_fetch(&task->work.runner, h->outliers, t->counts, sizeof h->outliers);
    ump_step_fetch(&task->work.runner, h->counts, t->counts + FIRST_BIN,
                   t->bins * sizeof *t->counts);
    return UMP_OK;
}

ump_status ump_histogram(struct ump_order *order, struct ump_field field, double low, double high,
                         uint32_t bins, uint32_t *counts, struct ump_outliers *outliers)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_FOLLOWS, lay_out_histogram,
                                             run_histogram };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ);
    struct histogram h = { .binning = { .field = field, .low = low, .high = high, .bins = bins } };

    if (!order || !counts)
        return ump_null_argument();
    if (!bins || bins > MOST_BINS || !(low < high) || !isfinite((high - low) * bins))
        return ump_pool_fail(order->lists.pool, UMP_ERR_INVALID,
                             "%s: it needs 1 to 2^31 bins over a finite range from low to high, "
                             "not %" PRIu32 " from %g to %g",
                             __func__, bins, low, high);

    ump_status status = ump_field_check(__func__, order->lists.pool, field);

    h.counts = counts;
    if (!status)
        status = ump_order_refresh(__func__, order);
    if (!status)
        status = ump_task_uses_memory(&task, counts, bins * sizeof *counts, UMP_READ_WRITE);
    if (!status)
        status = ump_task_run(&task, &h);
    if (!status && outliers)
        *outliers = (struct ump_outliers){ h.outliers[COUNT_BELOW], h.outliers[COUNT_ABOVE],
                                           h.outliers[COUNT_NAN] };
    return status;
}
