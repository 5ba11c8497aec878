#include "algo/freshness.h"

#include "algo/freshness_steps.h"
#include "algo/rank.h"

struct doubts {
    bool links, heads; /* they may have changed */
    bool stale;        /* they have */
    uint64_t rankings;
};

static ump_status find_doubts(struct ump_order *order, struct doubts *doubts)
{
    struct ump_pool *pool = order->lists.pool, *owners = order->lists.owners;
    ump_status status = UMP_OK;
    uint64_t owner_writes = 0;

    if (owners) {
        pthread_mutex_lock(&owners->lock);
        status = ump_acquire_logs(owners);
        owner_writes = owners->writes;
        pthread_mutex_unlock(&owners->lock);
    }
    pthread_mutex_lock(&pool->lock);
    if (!status)
        status = ump_acquire_logs(pool);
    *doubts = (struct doubts){ .links = order->link_writes != pool->link_writes,
                               .heads = order->owner_writes != owner_writes,
                               .stale = !order->whole,
                               .rankings = order->rankings };
    for (size_t i = 0; i < order->lists.count; i++)
        doubts->stale |= order->heads[i] != order->lists.array[i].head;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

static void lay_out(struct ump_task *task, void *data)
{
    ((struct comparison *)data)->differs = UMP_TAKE(task, uint32_t, 1);
}

static ump_status compare(struct ump_task *task, void *data)
{
    struct ump_runner *runner = &task->runner;
    struct comparison *c = data;
    uint32_t differs = true;

    c->view = task->view[0];
    c->order = task->arrays;
    ump_step_zero(runner, c->differs, sizeof differs);
    if (c->links_too && ump_order_is_dense(task))
        ump_step(runner, &compare_links_by_slot, c->order.slots_, c);
    else if (c->links_too)
        ump_step(runner, &compare_links_by_rank, c->order.length, c);
    if (task->order->lists.owners) {
        c->heads = ump_task_heads(task);
        ump_step(runner, &compare_heads, ump_max(c->order.lists, c->heads.count), c);
    }
    ump_step_fetch(runner, &differs, c->differs, sizeof differs);
    task->alters_links = differs;
    return UMP_OK;
}

ump_status ump_order_refresh(const char *call, struct ump_order *order)
{
    struct doubts doubts = { 0 };
    ump_status status = order ? find_doubts(order, &doubts) : UMP_OK;

    if (!status && !doubts.stale && (doubts.links || doubts.heads)) {
        const struct ump_algorithm algorithm = { call, UMP_ORDER_FOLLOWS, lay_out, compare };
        struct ump_task task = ump_task_over(&algorithm, order, UMP_READ);
        struct comparison comparison = { .links_too = doubts.links };

        status = ump_task_run(&task, &comparison);
        doubts.stale = task.alters_links;
    }
    return status || !doubts.stale ? status : ump_rank(call, order, &doubts.rankings);
}

ump_status ump_run_fresh(struct ump_task *task, void *data)
{
    const ump_status status = ump_order_refresh(task->algorithm->name, task->order);

    return status ? status : ump_task_run(task, data);
}
