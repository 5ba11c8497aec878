/* Sorting and reversing. Stable sorts go from the low half of the key up to the list's index. */
#include "algo/freshness.h"
#include "algo/sort_steps.h"
#include "algo/weave.h"
#include "launch/field.h"
#include <umpool/relink.h>

static void lay_out(struct ump_task *task, void *data)
{
    struct ump_radix *radix = &((struct sorting *)data)->radix;
    const uint32_t length = task->arrays.length;

    radix->pairs.keys = UMP_TAKE(task, uint32_t, length);
    radix->spare.keys =
        UMP_TAKE(task, uint32_t, ump_max(length, ump_covers_much(task) ? task->view[0].slots : 0));
    radix->spare.values = UMP_TAKE(task, ump_ref, length);
    radix->room = ump_task_take(task, ump_radix_scratch_bytes(length));
}

/* It takes an even number of passes, so the larger array of keys stays the spare one. */
static void sort_by_half(struct ump_task *task, struct sorting *s, unsigned shift)
{
    struct ump_runner *runner = &task->runner;

    s->shift = shift;
    if (ump_covers_much(task)) {
        ump_step(runner, &sort_read_slots, s->view.slots, s);
        ump_step(runner, &sort_gather_keys, s->order.length, s);
    } else {
        ump_step(runner, &sort_read_nodes, s->order.length, s);
    }
    ump_radix_sort(runner, &s->radix, s->order.length, 32);
}

static ump_status sort(struct ump_task *task, void *data)
{
    struct sorting *s = data;
    struct ump_runner *runner = &task->runner;

    s->view = task->view[0];
    s->order = task->arrays;
    s->radix.pairs.values = s->order.nth_;
    if (s->wide)
        sort_by_half(task, s, 0);
    sort_by_half(task, s, 32);
    if (s->order.lists > 1) {
        ump_step(runner, &sort_find_lists, s->order.length, s);
        ump_step(runner, &sort_gather_lists, s->order.length, s);
        ump_radix_sort(runner, &s->radix, s->order.length, ump_radix_bits(s->order.lists - 1));
    }
    ump_weave(task, s->radix.pairs.values);
    return UMP_OK;
}

ump_status ump_order_sort(struct ump_order *order, struct ump_field key,
                          enum ump_direction direction)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_RELINKS, lay_out, sort };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ_WRITE);
    struct sorting sorting = { .key = key,
                               .descending = direction == UMP_DESCENDING,
                               .wide = ump_type_size(key.type) == 8 };
    const ump_status status =
        order ? ump_field_check(__func__, order->lists.pool, key) : ump_null_argument();

    if (status)
        return status;
    if (direction != UMP_ASCENDING && direction != UMP_DESCENDING)
        return ump_pool_fail(order->lists.pool, UMP_ERR_INVALID,
                             "%s: the direction must be UMP_ASCENDING or UMP_DESCENDING", __func__);
    return ump_run_fresh(&task, &sorting);
}

static ump_status reverse(struct ump_task *task, void *unused)
{
    (void)unused;
    ump_step(&task->runner, &reverse_lists, task->arrays.length, &task->arrays);
    ump_weave(task, task->arrays.nth_);
    return UMP_OK;
}

ump_status ump_order_reverse(struct ump_order *order)
{
    const struct ump_algorithm algorithm = { __func__, UMP_ORDER_RELINKS, NULL, reverse };
    struct ump_task task = ump_task_over(&algorithm, order, UMP_READ_WRITE);

    return ump_run_fresh(&task, NULL);
}
