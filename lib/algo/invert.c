/*
 * A GPU that evicts a partly written sector must read it first. So ranks are scattered into one
 * window at a time, which is zeroed into the cache and stays there until it is full.
 */
#include "algo/invert.h"

#include "algo/invert_steps.h"

/* Beyond these, the extra passes and the zeroing cost more than they save. */
#define MOST_WINDOWS 32
#define MOST_SLOTS_A_NODE 8

static size_t count_windows(const struct ump_task *task)
{
    const size_t slots = task->view[0].slots;

    if (!task->runner.on_gpu || task->arrays.length < slots / MOST_SLOTS_A_NODE)
        return 1;

    const size_t room = ump_max((size_t)task->runner.pool->device->traits.cache_bytes / 2, 1);
    const size_t windows = ump_ceil_div(slots * sizeof(uint32_t), room);

    return windows <= MOST_WINDOWS ? windows : 1;
}

void ump_invert_order(struct ump_task *task)
{
    const size_t slots = task->view[0].slots, windows = count_windows(task);
    struct inversion v = { .order = task->arrays };

    for (; v.low < slots; v.low += v.span) {
        v.span = (uint32_t)ump_min(ump_ceil_div(slots, windows), slots - v.low);
        if (windows > 1)
            ump_step_zero(&task->runner, v.order.rank_ + v.low, v.span * sizeof(uint32_t));
        ump_step(&task->runner, &invert_window, ump_ceil_div(v.order.length, 4), &v);
    }
}
