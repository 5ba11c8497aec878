#include "algo/histogram.h"

#include "algo/freshness.h"
#include <inttypes.h>
#include <math.h>
#include <umpool/scan.h>

#define MOST_BINS (UINT32_C(1) << 31)

struct histogram {
    struct tally tally;
    uint32_t *counts;
    uint32_t outliers[FIRST_BIN];
};

static void count_on_cpu(const struct ump_job_ *job)
{
    const struct tally t = *(const struct tally *)job->arguments;
    const uint32_t counts = FIRST_BIN + t.bins;
    uint32_t own[PRIVATE_COUNTS] = { 0 };

    for (uint32_t rank = job->first_word; rank < job->end_word; rank++) {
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

UMP_WHOLE_STEP(histogram_count, struct tally, count_on_cpu);

static void lay_out(struct ump_task *task, void *data)
{
    struct tally *t = &((struct histogram *)data)->tally;

    t->counts = UMP_TAKE(task, uint32_t, FIRST_BIN + t->bins);
}

static ump_status run(struct ump_task *task, void *data)
{
    struct histogram *h = data;
    struct tally *t = &h->tally;

    t->view = task->view[0];
    t->nth = task->arrays.nth_;
    ump_step_zero(&task->runner, t->counts, (FIRST_BIN + t->bins) * sizeof *t->counts);
    ump_step(&task->runner, &histogram_count, task->arrays.length, t);
    ump_step_fetch(&task->runner, h->outliers, t->counts, sizeof h->outliers);
    ump_step_fetch(&task->runner, h->counts, t->counts + FIRST_BIN, t->bins * sizeof *t->counts);
    return UMP_OK;
}

ump_status ump_histogram(struct ump_order *order, struct ump_field field, double low, double high,
                         uint32_t bins, uint32_t *counts, struct ump_outliers *outliers)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_FOLLOWS, lay_out, run };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ);
    struct histogram h = { .tally = { .field = field, .low = low, .high = high, .bins = bins } };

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
        status = ump_run_fresh(&task, &h);
    if (!status && outliers)
        *outliers = (struct ump_outliers){ h.outliers[COUNT_BELOW], h.outliers[COUNT_ABOVE],
                                           h.outliers[COUNT_NAN] };
    return status;
}
