/* Scans and reductions. <umpool/detail/tiles.h> has the method. */
#include "algo/operands.h"
#include "algo/rank.h"
#include "algo/scan_steps.h"
#include "algo/steps.h"
#include "launch/field.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <umpool/scan.h>

/* The smallest tiles bring 2^32 values down to one tile in this many levels. */
#define MOST_LEVELS 4

/* A dense copy is written and read, which for a larger value costs what reading the node does. */
#define WORTH_COPYING 16

struct scan {
    const char *call;
    struct ump_order *order;
    enum ump_pass_kind_ kind;
    struct ump_operator op;
    bool built_in;
    uint64_t variant;
    struct ump_part from, to;
    void *results; /* the user's array */
    bool to_owners;
    struct ump_conversion conversion; /* of the results */

    /* Level 0 is of the nodes, and each other one of the totals of the level before. */
    struct ump_pass_ level[MOST_LEVELS];
    unsigned levels;
    size_t firsts_bytes; /* of all the total_firsts, which lie together */
    char *staged;        /* the results, on the GPU */
};

static size_t result_size(const struct scan *scan)
{
    return scan->conversion.to ? ump_type_size(scan->conversion.to) : scan->op.size_;
}

static uint32_t tiles_before_last(const struct scan *scan, uint32_t count)
{
    return count ? (count - 1) / UMP_TILE_OF_(scan->op.size_) : 0;
}

static void lay_out(struct ump_task *task, void *data)
{
    struct scan *scan = data;
    const size_t size = scan->op.size_, taken = task->work.taken;
    const bool on_gpu = task->work.runner.on_gpu;
    uint32_t count = task->arrays.length;

    for (scan->levels = 0; count; scan->levels++) {
        struct ump_pass_ *pass = &scan->level[scan->levels];

        pass->count = count;
        count = tiles_before_last(scan, count);
        pass->total_firsts = UMP_TAKE(task, uint32_t, ump_ceil_div(count, 32));
    }
    scan->firsts_bytes = task->work.taken - taken;
    for (unsigned i = 1; i < scan->levels; i++)
        scan->level[i - 1].totals = ump_work_take(&task->work, scan->level[i].count * size);
    scan->level[0].dense = scan->kind == UMP_PASS_ENDS_ || (on_gpu && size <= WORTH_COPYING)
                               ? ump_work_take(&task->work, task->arrays.length * size)
                               : NULL;
    scan->staged = ump_work_take(
        &task->work, on_gpu && scan->results ? task->arrays.lists * result_size(scan) : 0);
}

static void run_pass(struct ump_task *task, const struct scan *scan, struct ump_pass_ *pass,
                     enum ump_pass_kind_ kind, uint32_t count)
{
    struct ump_job_ job = ump_task_job(task, count, pass);

    pass->kind = kind;
    pass->variant = scan->variant;
    memcpy(pass->identity, scan->op.identity_, scan->op.size_);
    if (scan->built_in)
        ump_step_job(&task->work.runner, scan->op.kernel_, &job);
    else
        ump_work_launch(&task->work, scan->op.kernel_, &job);
}

static void run_levels(struct ump_task *task, struct scan *scan)
{
    struct ump_pass_ *level = scan->level;

    level->nth = task->arrays.nth_;
    level->from = task->work.view[0].base + scan->from.offset;
    level->to = scan->kind == UMP_PASS_ENDS_ ? NULL : task->work.view[0].base + scan->to.offset;
    level->stride = task->work.view[0].stride;
    level->firsts = task->arrays.firsts_;
    ump_step_zero(&task->work.runner, level->total_firsts, scan->firsts_bytes);
    for (unsigned i = 1; i < scan->levels; i++) {
        level[i].from = level[i].to = level[i - 1].totals;
        level[i].stride = scan->op.size_;
        level[i].firsts = level[i - 1].total_firsts;
        run_pass(task, scan, &level[i - 1], UMP_PASS_TOTALS_,
                 level[i].count * UMP_TILE_OF_(scan->op.size_));
    }
    for (unsigned i = scan->levels; i-- > 0;)
        run_pass(task, scan, &level[i], i ? UMP_PASS_INCLUSIVE_ : scan->kind, level[i].count);
}

static void collect_results(struct ump_task *task, const struct scan *scan)
{
    const size_t size = result_size(scan);
    const bool staged = task->work.runner.on_gpu && !scan->to_owners;
    struct collect_args h = { .order = task->arrays,
                              .results = { staged ? scan->staged : scan->results, NULL,
                                           (uint32_t)size, task->arrays.lists },
                              .dense = scan->level[0].dense,
                              .size = scan->op.size_,
                              .result_size = size,
                              .conversion = scan->conversion };

    if (scan->conversion.from)
        ump_convert(h.identity, scan->op.identity_, scan->conversion);
    else
        memcpy(h.identity, scan->op.identity_, size);
    if (scan->to_owners) {
        h.results = ump_task_heads(task);
        if (h.results.count)
            h.results.base = h.results.base - scan->order->lists.offset + scan->to.offset;
    }
    ump_step(&task->work.runner, &reduce_collect, h.results.count, &h);
    if (staged)
        ump_step_fetch(&task->work.runner, scan->results, scan->staged, h.results.count * size);
}

static ump_status run(struct ump_task *task, void *data)
{
    struct scan *scan = data;

    if (scan->levels)
        run_levels(task, scan);
    if (scan->kind == UMP_PASS_ENDS_)
        collect_results(task, scan);
    return UMP_OK;
}

static ump_status check_part(const struct scan *scan, const struct ump_pool *pool,
                             struct ump_part part, bool written)
{
    if (part.size != scan->op.size_)
        return ump_pool_fail(
            pool, UMP_ERR_INVALID,
            "%s: the part at offset %zu has %zu bytes, but the values of %s have %zu", scan->call,
            part.offset, part.size, scan->op.kernel_->name, scan->op.size_);
    if (!ump_elements_agree(part.element_, scan->op.element_))
        return ump_refuse_elements(scan->call, pool, part.element_, scan->op.element_);
    return written ? ump_part_check_output(scan->call, scan->order, pool, part, scan->op.alignment_)
                   : ump_part_check(scan->call, pool, part, scan->op.alignment_);
}

static ump_status start(struct scan *scan)
{
    const struct ump_algorithm algorithm = { scan->call, UMP_ORDER_FOLLOWS, lay_out, run };
    ump_status status = check_part(scan, scan->order->lists.pool, scan->from, false);
    struct ump_task task = ump_task_over(&algorithm, scan->order,
                                         scan->kind == UMP_PASS_ENDS_ ? UMP_READ : UMP_READ_WRITE);

    task.kernel = scan->built_in ? NULL : scan->op.kernel_;
    task.writes_heads = scan->to_owners;
    if (!status && scan->results)
        status = ump_task_uses_memory(
            &task, scan->results,
            scan->order->lists.owners ? SIZE_MAX : scan->order->lists.count * scan->op.size_,
            UMP_READ_WRITE);
    return status ? status : (scan->results ? ump_task_run : ump_run_fresh)(&task, scan);
}

static ump_status start_scan(struct scan *scan, enum ump_scan_kind kind)
{
    const struct ump_pool *pool = scan->order->lists.pool;

    if (kind != UMP_INCLUSIVE && kind != UMP_EXCLUSIVE)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the kind must be UMP_INCLUSIVE or UMP_EXCLUSIVE", scan->call);
    scan->kind = kind == UMP_INCLUSIVE ? UMP_PASS_INCLUSIVE_ : UMP_PASS_EXCLUSIVE_;

    const ump_status status = check_part(scan, pool, scan->to, true);

    return status ? status : start(scan);
}

static ump_status start_reduce(struct scan *scan, void *results, size_t size, size_t element)
{
    const struct ump_pool *pool = scan->order->lists.pool;
    const size_t value = scan->op.element_;
    ump_status status = ump_conversion_between(scan->call, pool, value, element, &scan->conversion);

    if (!status && element % 4 == UMP_COMPOUND_ && element && element / 4 != scan->op.size_)
        status = ump_refuse_elements(scan->call, pool, value, element);
    if (status || (status = ump_order_refresh(scan->call, scan->order)))
        return status;

    const uint32_t lists = ump_order_lists(scan->order);

    if (!results && lists)
        return ump_null_argument_in(scan->call);
    if (size / result_size(scan) < lists)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: %zu bytes cannot hold %" PRIu32 " results of %zu bytes",
                             scan->call, size, lists, result_size(scan));
    scan->kind = UMP_PASS_ENDS_;
    scan->results = results;
    return start(scan);
}

static ump_status start_reduce_to_owners(struct scan *scan)
{
    const struct ump_lists *lists = &scan->order->lists;

    if (!lists->owners)
        return ump_pool_fail(lists->pool, UMP_ERR_INVALID,
                             "%s: the lists have no owners, as they are not from UMP_LISTS_IN",
                             scan->call);
    scan->kind = UMP_PASS_ENDS_;
    scan->to_owners = true;

    const ump_status status = check_part(scan, lists->owners, scan->to, true);

    return status ? status : start(scan);
}

static void choose_operator(struct scan *scan, enum ump_operation operation, enum ump_type type)
{
    static const struct {
        const struct ump_kernel_ *sum, *pick;
        uint64_t sign;
        union ump_number lowest, highest;
    } types[] = {
        [UMP_INT32] = { &scan_sum_32,
                        &scan_pick_32,
                        1u << 31,
                        { .i32 = INT32_MIN },
                        { .i32 = INT32_MAX } },
        [UMP_UINT32] = { &scan_sum_32, &scan_pick_32, 0, { .u32 = 0 }, { .u32 = UINT32_MAX } },
        [UMP_INT64] = { &scan_sum_64,
                        &scan_pick_64,
                        1ull << 63,
                        { .i64 = INT64_MIN },
                        { .i64 = INT64_MAX } },
        [UMP_UINT64] = { &scan_sum_64, &scan_pick_64, 0, { .u64 = 0 }, { .u64 = UINT64_MAX } },
        [UMP_FLOAT] = { &scan_sum_float,
                        &scan_pick_float,
                        0,
                        { .f32 = -INFINITY },
                        { .f32 = INFINITY } },
        [UMP_DOUBLE] = { &scan_sum_double,
                         &scan_pick_double,
                         0,
                         { .f64 = -INFINITY },
                         { .f64 = INFINITY } },
    };
    static const union ump_number zero = { .u64 = 0 };
    const size_t size = scan->from.size;

    scan->built_in = true;
    scan->variant = operation == UMP_MAXIMUM ? ~types[type].sign : types[type].sign;
    if (operation == UMP_SUM)
        scan->op = (struct ump_operator){ types[type].sum, size, size, &zero, scan->from.element_ };
    else
        scan->op = (struct ump_operator){ types[type].pick, size, size,
                                          operation == UMP_MINIMUM ? &types[type].highest
                                                                   : &types[type].lowest,
                                          scan->from.element_ };
}

/* For a reduction into an array, `to` is `from`. */
static ump_status use_operation(struct scan *scan, enum ump_operation operation,
                                struct ump_field from, struct ump_field to)
{
    if (!scan->order)
        return ump_null_argument_in(scan->call);

    const struct ump_pool *pool = scan->order->lists.pool;
    const ump_status status = ump_field_check(scan->call, pool, from);

    if (status)
        return status;
    if (operation < UMP_SUM || operation > UMP_MAXIMUM)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the operation must be UMP_SUM, UMP_MINIMUM or UMP_MAXIMUM",
                             scan->call);
    if (to.type != from.type)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: the fields at offsets %zu and %zu must have the same type",
                             scan->call, from.offset, to.offset);
    scan->from =
        (struct ump_part){ from.offset, ump_type_size(from.type), ump_element_of(from.type) };
    scan->to = (struct ump_part){ to.offset, scan->from.size, scan->from.element_ };
    choose_operator(scan, operation, from.type);
    return UMP_OK;
}

ump_status ump_scan(struct ump_order *order, enum ump_scan_kind kind, enum ump_operation operation,
                    struct ump_field from, struct ump_field to)
{
    struct scan scan = { .call = __func__, .order = order };
    const ump_status status = use_operation(&scan, operation, from, to);

    return status ? status : start_scan(&scan, kind);
}

ump_status ump_reduce_(struct ump_order *order, enum ump_operation operation, struct ump_field from,
                       void *results, size_t size, size_t element)
{
    struct scan scan = { .call = "ump_reduce", .order = order };
    ump_status status = use_operation(&scan, operation, from, from);

    /* A sum of integers wraps in the field's type, which a wider result would hide. */
    if (!status && operation == UMP_SUM && scan.op.element_ % 4 != UMP_REAL_ &&
        !ump_elements_agree(scan.op.element_, element))
        status = ump_refuse_elements(scan.call, order->lists.pool, scan.op.element_, element);
    return status ? status : start_reduce(&scan, results, size, element);
}

ump_status(ump_reduce)(struct ump_order *order, enum ump_operation operation, struct ump_field from,
                       void *results, size_t size)
{
    return ump_reduce_(order, operation, from, results, size, 0);
}

ump_status ump_reduce_to_owners(struct ump_order *order, enum ump_operation operation,
                                struct ump_field from, struct ump_field to)
{
    struct scan scan = { .call = __func__, .order = order };
    const ump_status status = use_operation(&scan, operation, from, to);

    return status ? status : start_reduce_to_owners(&scan);
}

ump_status ump_scan_with(struct ump_order *order, enum ump_scan_kind kind,
                         const struct ump_operator *op, struct ump_part from, struct ump_part to)
{
    if (!order || !op)
        return ump_null_argument();

    struct scan scan = { .call = __func__, .order = order, .op = *op, .from = from, .to = to };

    return start_scan(&scan, kind);
}

ump_status ump_reduce_with_(struct ump_order *order, const struct ump_operator *op,
                            struct ump_part from, void *results, size_t size, size_t element)
{
    static const char call[] = "ump_reduce_with";

    if (!order || !op)
        return ump_null_argument_in(call);

    struct scan scan = { .call = call, .order = order, .op = *op, .from = from };
    ump_status status = UMP_OK;

    if (!ump_elements_agree(op->element_, element))
        status = ump_refuse_elements(call, order->lists.pool, op->element_, element);
    return status ? status : start_reduce(&scan, results, size, element);
}

ump_status(ump_reduce_with)(struct ump_order *order, const struct ump_operator *op,
                            struct ump_part from, void *results, size_t size)
{
    return ump_reduce_with_(order, op, from, results, size, 0);
}

ump_status ump_reduce_to_owners_with(struct ump_order *order, const struct ump_operator *op,
                                     struct ump_part from, struct ump_part to)
{
    if (!order || !op)
        return ump_null_argument();

    struct scan scan = { .call = __func__, .order = order, .op = *op, .from = from, .to = to };

    return start_reduce_to_owners(&scan);
}
