#include "list/freshness.h"

#include "list/freshness_steps.h"
#include <inttypes.h>

#define fail_stale(task, format, ...)                                             \
    ump_pool_fail((task)->order->lists.pool, UMP_ERR_STALE,                       \
                  "%s: the order is stale, as " format "; call ump_order_update", \
                  (task)->party.name, __VA_ARGS__)

static uint64_t writes_to(const struct ump_lists *lists)
{
    return lists->pool->writes + (lists->owners ? lists->owners->writes : 0);
}

static uint64_t relinks_of(const struct ump_lists *lists)
{
    return lists->pool->relinks + (lists->owners ? lists->owners->compactions : 0);
}

static bool uses_an_order(const struct ump_task *task)
{
    return task->order && task->algorithm->order_use != UMP_ORDER_BUILDS;
}

ump_status ump_freshness_admit(const struct ump_task *task, bool *trusted)
{
    const struct ump_order *order = task->order;

    *trusted = !uses_an_order(task) || order->writes == writes_to(&order->lists);
    if (uses_an_order(task) && !order->whole)
        return fail_stale(task, "%s", "the last call that changed it failed");
    if (uses_an_order(task) && order->relinks != relinks_of(&order->lists))
        return fail_stale(task, "%s", "a pool of its lists has been reset, compacted or regrouped");
    return UMP_OK;
}

static ump_status compare(struct ump_task *task, bool links_too)
{
    struct ump_runner *runner = &task->runner;
    const struct comparison c = { task->view[0], task->arrays, ump_task_heads(task),
                                  task->verdict };
    uint32_t verdict[2] = { UMP_NO_RANK, UMP_NO_RANK };
    ump_ref ref;

    ump_step_send(runner, c.verdict, verdict, sizeof verdict);
    ump_step(runner, &compare_links, links_too ? c.order.length : 0, &c);
    ump_step(runner, &compare_heads, ump_max(c.order.lists, c.heads.count), &c);
    if (!ump_step_fetch(runner, verdict, c.verdict, sizeof verdict))
        return UMP_OK;
    if (verdict[1] != UMP_NO_RANK)
        return fail_stale(task, "the head of list %" PRIu32 " has changed", verdict[1]);
    if (verdict[0] == UMP_NO_RANK ||
        !ump_step_fetch(runner, &ref, &c.order.nth_[verdict[0]], sizeof ref))
        return UMP_OK;
    return fail_stale(task, "ref %" PRIu32 " has been freed or relinked", ref);
}

ump_status ump_freshness_check(struct ump_task *task, bool *trusted)
{
    if (!uses_an_order(task))
        return UMP_OK;

    const bool careful = task->algorithm->order_use == UMP_ORDER_RELINKS ||
                         task->runner.pool->runtime->platform.options.check;
    const bool compares_links = !*trusted && (careful || task->view[0].slots < task->order->reach);

    /* Heads in an array can change with no write to any pool. */
    if (!compares_links && !(careful && !task->order->lists.owners))
        return UMP_OK;

    const ump_status status = compare(task, compares_links);

    *trusted = !status && !task->runner.error;
    return status;
}

void ump_freshness_record(const struct ump_task *task, bool succeeded, bool trusted)
{
    struct ump_order *order = task->order;

    if (task->algorithm->order_use != UMP_ORDER_FOLLOWS) {
        order->fetches = 0;
        order->whole = succeeded;
        order->length = task->arrays.length;
        order->relinks = relinks_of(&order->lists);
    }
    if (succeeded && trusted && !task->alters_links) {
        order->writes = writes_to(&order->lists);
        order->reach = task->view[0].slots;
    }
}
