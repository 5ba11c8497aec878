/* Partitioning and removing. A prefix sum of the predicate's answers gives each node its place. */
#include "algo/freshness.h"
#include "algo/partition_steps.h"
#include "algo/predicate.h"
#include "algo/weave.h"
#include "launch/prefix.h"
#include <umpool/relink.h>

struct work {
    struct ump_predicate predicate;
    struct parting parting;
    void *prefix_scratch;
    struct ump_list removed;
    ump_status refusal; /* the task is not told, so that the order stays good */
};

static void lay_out(struct ump_task *task, void *data)
{
    struct work *work = data;
    const size_t length = task->arrays.length;

    work->parting.before = UMP_TAKE(task, uint32_t, length + 1);
    work->parting.nth = UMP_TAKE(task, ump_ref, length);
    work->parting.ends = UMP_TAKE(task, struct ump_list, 1);
    work->prefix_scratch = ump_task_take(task, ump_prefix_scratch_bytes(length + 1));
}

/* False if there is nothing more to do. */
static bool count_passes(struct ump_task *task, struct work *work)
{
    struct ump_runner *runner = &task->runner;
    struct parting *p = &work->parting;
    uint32_t *total = &p->before[task->arrays.length];

    p->view = task->view[0];
    p->order = task->arrays;
    ump_step_zero(runner, total, sizeof *total);
    ump_predicate_flag(task, &work->predicate, p->before);
    ump_prefix_sum(runner, p->before, p->order.length + (size_t)1, work->prefix_scratch);
    return ump_step_fetch(runner, &p->passed, total, sizeof *total) && p->passed;
}

static ump_status partition(struct ump_task *task, void *data)
{
    struct work *work = data;

    if (count_passes(task, work)) {
        ump_step(&task->runner, &part_within_lists, task->arrays.length, &work->parting);
        ump_weave(task, work->parting.nth);
    }
    return UMP_OK;
}

static bool can_append(struct ump_task *task, struct work *work)
{
    struct parting *p = &work->parting;
    struct ump_list ends;

    p->view = task->view[0];
    p->order = task->arrays;
    p->onto = work->removed;
    if (!p->onto.head && !p->onto.tail)
        return true;
    ump_step(&task->runner, &part_check_onto, 1, p);
    if (ump_step_fetch(&task->runner, &ends, p->ends, sizeof ends) && !ends.head)
        work->refusal = ump_pool_fail(task->runner.pool, UMP_ERR_INVALID,
                                      "%s appends to `removed`, which must be UMP_LIST_INIT or a "
                                      "list of live nodes outside the order",
                                      task->party.name);
    return !work->refusal;
}

static ump_status take_out(struct ump_task *task, void *data)
{
    struct work *work = data;
    struct ump_runner *runner = &task->runner;
    const struct parting *p = &work->parting;

    if (!can_append(task, work) || !count_passes(task, work))
        return UMP_OK;
    ump_step(runner, &part_from_lists, p->order.length, p);
    ump_step(runner, &part_shorten_lists, p->order.lists + (size_t)1, p);
    task->arrays.length -= p->passed;
    ump_weave_firsts(task);
    ump_weave(task, p->nth);
    if (task->changes_slots) {
        ump_step(runner, &part_free_removed, p->passed, p);
    } else {
        ump_step(runner, &part_link_removed, p->passed, p);
        ump_step_fetch(runner, &work->removed, p->ends, sizeof work->removed);
    }
    return UMP_OK;
}

static ump_status run(const struct ump_algorithm *algorithm, struct ump_order *order, bool frees,
                      struct work *work)
{
    struct ump_task task = ump_task_over(algorithm, order, UMP_READ_WRITE);
    const ump_status status = ump_predicate_adopt(&task, &work->predicate);

    task.changes_slots = frees;
    /* A list goes with its owner. */
    task.alters_links = frees && order && order->lists.owners == order->lists.pool;
    return status ? status : ump_run_fresh(&task, work);
}

ump_status ump_order_partition(struct ump_order *order, struct ump_predicate predicate,
                               uint32_t *passed)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_RELINKS, lay_out, partition };
    struct work work = { .predicate = predicate };
    const ump_status status = run(&algorithm, order, false, &work);

    if (passed && !status)
        *passed = work.parting.passed;
    return status;
}

ump_status ump_order_remove_if(struct ump_order *order, struct ump_predicate predicate,
                               struct ump_list *removed)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_RELINKS, lay_out, take_out };
    struct work work = { .predicate = predicate };

    if (!order || !removed)
        return ump_null_argument();

    const struct ump_lists *lists = &order->lists;

    if ((uintptr_t)removed - (uintptr_t)lists->array < lists->count * sizeof *removed ||
        ump_pool_holds(lists->pool, removed) || ump_pool_holds(lists->owners, removed))
        return ump_pool_fail(
            lists->pool, UMP_ERR_INVALID,
            "%s: the list for the removed nodes is one of the order's, or lies in a node",
            __func__);

    work.removed = *removed;

    const ump_status status = run(&algorithm, order, false, &work);

    if (!status)
        *removed = work.removed;
    return status ? status : work.refusal;
}

ump_status ump_order_free_if(struct ump_order *order, struct ump_predicate predicate)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_RELINKS, lay_out, take_out };
    struct work work = { .predicate = predicate };

    return run(&algorithm, order, true, &work);
}
