/* The launch of a UMP_ALONG. */
#include "algo/freshness.h"
#include "launch/stock.h"
#include <umpool/along.h>

static ump_status run(struct ump_task *task, void *arguments)
{
    struct ump_job_ job = ump_task_job(task, task->arrays.length, arguments);

    task->runner.error = ump_stock(&task->party, NULL);
    ump_task_launch(task, task->kernel, &job);
    return UMP_OK;
}

static ump_status launch(const struct ump_kernel_ *kernel, struct ump_order *order,
                         const struct ump_uses *uses, const void *args)
{
    const struct ump_algorithm along = { kernel->name, UMP_ORDER_FOLLOWS, NULL, run };
    struct ump_task task = { .algorithm = &along,
                             .order = order,
                             .uses = *uses,
                             .kernel = kernel,
                             .arguments = args,
                             .prefers_gpu = true,
                             .alters_links = uses->use[0].flags != UMP_READ || uses->use[1].pool };

    if (!order)
        return ump_null_argument_in(kernel->name);
    if (uses->use[0].pool != order->lists.pool)
        return ump_pool_fail(order->lists.pool, UMP_ERR_INVALID,
                             "%s: the order is of this pool, so it must be the first use",
                             kernel->name);
    return ump_run_fresh(&task, (void *)args);
}

ump_status ump_launch_along_(const struct ump_kernel_ *kernel, struct ump_order *order,
                             const struct ump_uses *uses, const void *args)
{
    return ump_remember_for_wait(launch(kernel, order, uses, args));
}
