/* Checks the fields that calls name, and adds one up on the side that has the nodes. */
#include "launch/sum.h"

#include "launch/work.h"

#define MOST_PARTS 1024
#define LEAST_PART_WORDS 32

ump_status ump_field_check(const char *call, const struct ump_pool *pool, struct ump_field field)
{
    const size_t size = ump_type_size(field.type), stride = pool->head.stride;

    if (field.type < UMP_INT32 || field.type > UMP_DOUBLE)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the field at offset %zu must be a 32- or 64-bit integer, a float "
                             "or a double",
                             call, field.offset);
    if (field.offset >= stride || field.offset % size || stride % size)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the field at offset %zu is misaligned, or is no part of the "
                             "%zu-byte node",
                             call, field.offset, stride);
    return UMP_OK;
}

static void sum_on_cpu(const struct ump_job_ *job)
{
    const struct ump_sum_args args = *(const struct ump_sum_args *)job->arguments;
    const struct ump_view view = job->view[0];
    const uint32_t slots = 32 * args.words_per_part;

    for (struct ump_job_ part = *job; part.begin < job->end; part.begin = part.end) {
        struct ump_total total = { 0 };

        part.end = (uint32_t)ump_min((size_t)part.begin + slots, job->end);
        UMP_VISIT_(&part, slot, ump_total_add(&total, view.base + slot * view.stride, args.field))
        args.totals[part.begin / slots] = total;
    }
}

static const struct ump_kernel_ kernel = { .version = UMP_KERNEL_ABI_,
                                           .name = "ump_sum",
                                           .form = UMP_FORM_EACH_,
                                           .access = UMP_READ,
                                           .args_size = sizeof(struct ump_sum_args),
                                           .cpu = sum_on_cpu,
                                           .gpu = ump_sum_on_gpu };

struct sum {
    struct ump_work work;
    struct ump_sum_args args;
    struct ump_total all;
};

static ump_status skip_if_empty(struct ump_work *work)
{
    work->skip = !work->view[0].slots;
    return UMP_OK;
}

static void lay_out(struct ump_work *work)
{
    ((struct sum *)work)->args.totals =
        ump_work_take(work, work->runner.on_gpu ? MOST_PARTS * sizeof(struct ump_total) : 0);
}

static ump_status add_up(struct ump_work *work)
{
    struct sum *sum = (struct sum *)work;
    const struct ump_view view = work->view[0];
    const size_t words = ump_words_for_(view.slots);
    struct ump_job_ job = {
        .end = view.slots, .visit = view.live, .arguments = &sum->args, .view = { view }
    };
    struct ump_total totals[MOST_PARTS];

    sum->args.words_per_part = (uint32_t)ump_max(ump_ceil_div(words, MOST_PARTS), LEAST_PART_WORDS);

    const size_t parts = ump_ceil_div(words, sum->args.words_per_part);

    if (work->runner.on_gpu) {
        ump_step_job(&work->runner, &kernel, &job);
        ump_step_fetch(&work->runner, totals, sum->args.totals, parts * sizeof *totals);
    } else {
        sum->args.totals = totals;
        ump_run_on_cpu(&kernel, &job, 32 * sum->args.words_per_part);
        sum->args.totals = NULL;
    }
    for (size_t part = 0; part < parts && !work->runner.error; part++)
        sum->all = ump_total_plus(sum->all, totals[part]);
    return UMP_OK;
}

/* The wait is over, so what earlier kernels logged can be told at no cost. */
static void report(struct ump_work *work, bool succeeded)
{
    if (succeeded)
        ump_acquire_slots(work->runner.pool, UMP_READ);
}

ump_status ump_sum(struct ump_pool *pool, struct ump_field field, double *result)
{
    static const struct ump_work_steps steps = { skip_if_empty, lay_out, add_up, report };
    ump_status status =
        pool && result ? ump_field_check(__func__, pool, field) : ump_null_argument();
    struct sum sum;

    if (status)
        return status;
    ump_work_init(&sum.work, kernel.name, &steps, &UMP_LITERAL_(ump_uses){ { UMP_READS(pool) } });
    sum.work.placement = UMP_PLACE_WITH_NODES;
    sum.args = (struct ump_sum_args){ .field = field };
    sum.all = (struct ump_total){ 0 };
    if ((status = ump_run(&sum.work)))
        return status;

    const __int128 high = field.type == UMP_UINT64 ? (__int128)sum.all.high : (int64_t)sum.all.high;

    *result = sum.all.real + (double)(high * ((int64_t)1 << 32) + sum.all.low);
    return UMP_OK;
}
