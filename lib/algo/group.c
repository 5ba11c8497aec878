/* Grouping. Sorting the slots by their keys gives an order, from which the lists are made. */
#include "algo/group_steps.h"
#include "algo/weave.h"
#include "launch/field.h"
#include <inttypes.h>
#include <umpool/relink.h>

static void lay_out(struct ump_task *task, void *data)
{
    struct grouping *g = data;
    const uint32_t slots = task->view[0].slots;

    g->result = UMP_TAKE(task, struct group_result, 1);
    g->radix.pairs.keys = UMP_TAKE(task, uint32_t, slots);
    g->radix.spare.keys = UMP_TAKE(task, uint32_t, slots);
    g->radix.room = ump_task_take(task, ump_radix_scratch_bytes(slots));
}

static ump_status name_stray(const struct ump_task *task, enum ump_type type,
                             const struct group_result *result)
{
    const bool negative = (type == UMP_INT32 || type == UMP_INT64) && result->key >> 63;

    return ump_pool_fail(
        task->runner.pool, UMP_ERR_INVALID,
        "%s: ref %" PRIu32 " has the key %s%" PRIu64 ", which is %s", task->party.name,
        result->stray, negative ? "-" : "", negative ? -result->key : result->key,
        task->order->lists.owners ? "the ref of no live owner" : "the index of no list");
}

static ump_status run(struct ump_task *task, void *data)
{
    struct grouping *g = data;
    struct ump_runner *runner = &task->runner;
    struct group_result result = { .stray = UINT32_MAX };

    g->view = task->view[0];
    g->order = task->arrays;
    g->heads = ump_task_heads(task);
    g->radix.pairs.values = g->order.nth_;
    g->radix.spare.values = g->order.rank_;
    ump_step_send(runner, g->result, &result, sizeof result);
    ump_step(runner, &group_read, g->view.slots, g);
    ump_radix_sort(runner, &g->radix, g->view.slots, ump_radix_bits(g->order.lists));
    ump_step(runner, &group_measure, g->order.lists + (size_t)1, g);
    if (!ump_step_fetch(runner, &result, g->result, sizeof result))
        return UMP_OK;
    if (result.stray != UINT32_MAX)
        return name_stray(task, g->key.type, &result);
    task->arrays.length = result.length;
    ump_weave_firsts(task);
    ump_weave(task, g->radix.pairs.values);
    return UMP_OK;
}

static ump_status group(const char *call, struct ump_order *order, struct ump_field key)
{
    const struct ump_algorithm algorithm = { call, UMP_ORDER_BUILDS, lay_out, run };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ_WRITE);
    struct grouping grouping = { .key = key };
    const ump_status status = ump_field_check(call, order->lists.pool, key);

    if (status)
        return status;
    if (key.type == UMP_FLOAT || key.type == UMP_DOUBLE)
        return ump_pool_fail(order->lists.pool, UMP_ERR_INVALID, "%s: the key must be an integer",
                             call);
    task.writes_heads = true;
    return ump_task_run(&task, &grouping);
}

ump_status ump_order_regroup(struct ump_order *order, struct ump_field key)
{
    return order ? group(__func__, order, key) : ump_null_argument();
}

ump_status ump_group(struct ump_lists lists, struct ump_field key, struct ump_order **created)
{
    struct ump_order *order;
    ump_status status = ump_order_start_empty(__func__, &lists, &order);

    if (!status)
        status = group(__func__, order, key);
    if (status || !created)
        ump_order_destroy(order);
    if (created)
        *created = status ? NULL : order;
    return status;
}
