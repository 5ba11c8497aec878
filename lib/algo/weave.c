#include "algo/weave.h"

#include "algo/invert.h"
#include "algo/weave_steps.h"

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
    ump_invert_order(task);
    if (ump_covers_much(task))
        ump_step(runner, &weave_by_slot, w.view.slots, &w);
    else
        ump_step(runner, &weave_by_rank, w.order.length, &w);
    ump_task_changed(task);
    ump_step(runner, &weave_heads, w.order.lists, &w);
    ump_task_return_heads(task);
}
