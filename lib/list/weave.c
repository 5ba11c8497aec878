#include "list/weave.h"

#include "list/weave_steps.h"

/*
 * A GPU that evicts a partly written sector must read it first. So ranks are scattered into one
 * window at a time, which stays in its cache until full, unless the extra passes would cost more.
 */
#define WINDOW_SLOTS (1u << 22)
#define MOST_WINDOWS 32

static void scatter_ranks(struct ump_task *task, struct weaving w)
{
    const size_t windows = ump_ceil_div(w.view.slots, WINDOW_SLOTS);

    w.span = task->runner.on_gpu && windows > 1 && windows <= MOST_WINDOWS
                 ? (uint32_t)ump_ceil_div(w.view.slots, windows)
                 : w.view.slots;
    for (w.low = 0; w.low < w.view.slots; w.low += w.span)
        ump_step(&task->runner, &weave_ranks, ump_ceil_div(w.order.length, 4), &w);
}

void ump_weave_firsts(struct ump_task *task)
{
    const struct weaving w = { .order = task->arrays };

    ump_step_zero(&task->runner, w.order.firsts_, (w.order.slots_ / 32 + 1) * sizeof(uint32_t));
    ump_step(&task->runner, &weave_firsts, w.order.lists + (size_t)1, &w);
}

void ump_weave(struct ump_task *task, const ump_ref *nth)
{
    struct ump_runner *runner = &task->runner;
    const struct weaving w = { .view = task->view[0],
                               .order = task->arrays,
                               .heads = ump_task_heads(task) };

    if (nth != w.order.nth_)
        ump_step_copy(runner, w.order.nth_, nth, w.order.length * sizeof *nth);
    scatter_ranks(task, w);
    if (ump_covers_much(task))
        ump_step(runner, &weave_by_slot, w.view.slots, &w);
    else
        ump_step(runner, &weave_by_rank, w.order.length, &w);
    ump_task_changed(task);
    ump_step(runner, &weave_heads, w.order.lists, &w);
    ump_task_return_heads(task);
}
