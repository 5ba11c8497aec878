/* Builds an order. rank_steps.h has the method. */
#include "algo/rank.h"

#include "algo/damage.h"
#include "algo/invert.h"
#include "algo/rank_steps.h"
#include "algo/task.h"
#include "launch/prefix.h"

#define SAMPLES 256

struct work {
    struct ranking ranking;
    void *prefix_scratch;
};

static void lay_out(struct ump_task *task, void *data)
{
    struct work *work = data;
    struct ranking *r = &work->ranking;

    r->words = (uint32_t)ump_ceil_div(task->view[0].slots, 32);

    const size_t walkers = (size_t)r->words + task->arrays.lists;

    r->result = UMP_TAKE(task, struct rank_result, 1);
    r->tails = UMP_TAKE(task, uint32_t, r->words);
    r->hops[0] = UMP_TAKE(task, struct hop, walkers);
    r->hops[1] = UMP_TAKE(task, struct hop, walkers);
    r->list_of = UMP_TAKE(task, uint32_t, walkers);
    r->last = UMP_TAKE(task, ump_ref, walkers);
    work->prefix_scratch =
        ump_task_take(task, ump_prefix_scratch_bytes(task->arrays.lists + (size_t)1));
}

static void clear(struct ump_runner *runner, const struct ranking *r)
{
    ump_step_zero(runner, r->result, sizeof *r->result);
    ump_step_zero(runner, r->order.firsts_, (r->view.slots / 32 + 1) * sizeof(uint32_t));
}

static bool went_well(struct ump_runner *runner, const struct ranking *r,
                      const struct ump_kernel_ *step, uint32_t count)
{
    uint32_t damaged;

    ump_step(runner, step, count, r);
    return ump_step_fetch(runner, &damaged, &r->result->damaged, sizeof damaged) && !damaged;
}

/* A list as built, or as compacted, needs no walk. A few samples spare the others a whole pass. */
static bool rank_as_a_run(struct ump_task *task, struct ranking r)
{
    const struct ump_lists *lists = &task->order->lists;
    const struct ump_list *list = lists->array;

    if (lists->owners || lists->count != 1 || !list->head || list->tail < list->head ||
        list->tail >= r.view.slots)
        return false;
    r.first = list->head;
    r.order.length = list->tail - list->head + 1;
    r.samples = SAMPLES;
    clear(&task->runner, &r);
    if (!went_well(&task->runner, &r, &rank_sample, SAMPLES) ||
        !went_well(&task->runner, &r, &rank_in_slots, r.order.length))
        return false;
    task->arrays.length = r.order.length;
    return true;
}

static ump_status run(struct ump_task *task, void *data)
{
    struct work *work = data;
    struct ranking *r = &work->ranking;
    struct ump_runner *runner = &task->runner;
    const size_t lists = task->arrays.lists, walkers = r->words + lists;
    struct rank_result result;

    r->view = task->view[0];
    r->order = task->arrays;
    if (!lists || rank_as_a_run(task, *r))
        return UMP_OK;
    r->heads = ump_task_heads(task);
    r->ranks_in_passing = !runner->on_gpu;
    clear(runner, r);
    ump_step_zero(runner, r->tails, r->words * sizeof *r->tails);
    ump_step(runner, &rank_extract, r->view.slots, r);
    ump_step(runner, &rank_survey, walkers, r);
    for (r->round = 0; (uint64_t)1 << r->round <= r->words; r->round++)
        ump_step(runner, &rank_double, walkers, r);
    ump_step(runner, &rank_measure, lists + 1, r);
    ump_prefix_sum(runner, r->order.starts_, lists + 1, work->prefix_scratch);
    ump_step(runner, &rank_place, walkers, r);
    if (!ump_step_fetch(runner, &result, r->result, sizeof result))
        return UMP_OK;
    task->arrays.length = result.length;
    if (result.damaged)
        return ump_damage_name(task, r->order.rank_, &r->heads);
    if (!r->ranks_in_passing)
        ump_invert_order(task);
    return UMP_OK;
}

ump_status ump_rank(const char *call, struct ump_order *order, const uint64_t *rankings)
{
    const struct ump_algorithm algorithm = { call, UMP_ORDER_BUILDS, lay_out, run };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ);
    struct work work = { 0 };

    task.only_at = rankings;
    return ump_task_run(&task, &work);
}

ump_status ump_order_update(struct ump_order *order)
{
    return ump_rank(__func__, order, NULL);
}

ump_status ump_order_create(struct ump_lists lists, struct ump_order **created)
{
    if (!created)
        return ump_null_argument();
    *created = NULL;

    struct ump_order *order;
    ump_status status = ump_order_start_empty(__func__, &lists, &order);

    if (status)
        return status;
    status = ump_rank(__func__, order, NULL);
    if (status)
        ump_order_destroy(order);
    else
        *created = order;
    return status;
}
