#include "algo/task.h"

#include "cuda/enqueue.h"
#include "launch/audit.h"
#include "pool/buffer.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include "pool/room.h"
#include "pool/scratch.h"

/* A smaller pool that is on the host is done there before it could have reached the GPU. */
#define WORTH_MOVING (4 * UMP_MIB)

struct ump_task ump_task_over(const struct ump_algorithm *algorithm, struct ump_order *order,
                              unsigned access)
{
    return (struct ump_task){ .algorithm = algorithm,
                              .order = order,
                              .uses = { { UMP_USE(order ? order->lists.pool : NULL, access) } } };
}

void *ump_task_take(struct ump_task *task, size_t bytes)
{
    const size_t offset = task->taken;

    task->taken += ump_round_up(bytes, 256);
    return task->scratch ? task->scratch + offset : NULL;
}

struct ump_job_ ump_task_job(const struct ump_task *task, uint32_t count, const void *arguments)
{
    struct ump_job_ job = {
        .size = sizeof job, .end_word = count, .arguments = arguments, .order = task->arrays
    };

    for (unsigned i = 0; i < task->party.uses; i++)
        job.view[i] = task->view[i];
    return job;
}

struct ump_heads ump_task_heads(struct ump_task *task)
{
    const struct ump_lists *lists = &task->order->lists;
    const struct ump_view *owners = &task->view[task->owners_use];

    if (lists->owners)
        return (struct ump_heads){ owners->slots ? owners->base + lists->offset : NULL,
                                   owners->live, owners->stride, owners->slots };
    if (task->runner.on_gpu && !task->heads_sent)
        task->heads_sent = ump_step_send(&task->runner, task->heads_copy, lists->array,
                                         lists->count * sizeof *lists->array);
    return (struct ump_heads){ (char *)(task->runner.on_gpu ? task->heads_copy : lists->array),
                               NULL, sizeof *lists->array, (uint32_t)lists->count };
}

void ump_task_return_heads(struct ump_task *task)
{
    const struct ump_lists *lists = &task->order->lists;

    if (task->heads_sent)
        ump_step_fetch(&task->runner, lists->array, task->heads_copy,
                       lists->count * sizeof *lists->array);
}

static ump_status form(struct ump_task *task)
{
    const char *name = task->algorithm->name;
    const struct ump_order *order = task->order;
    struct ump_use *use = task->uses.use;

    if (!use->pool)
        return ump_null_argument_in(name);
    task->writes_heads |= order && task->algorithm->order_use == UMP_ORDER_RELINKS;
    if (order && order->lists.owners) {
        while (task->owners_use < UMP_MAX_USES && use[task->owners_use].pool)
            task->owners_use++;
        if (task->owners_use == UMP_MAX_USES)
            return ump_pool_fail(use->pool, UMP_ERR_INVALID,
                                 "%s: the owners of its lists need one of the %d uses", name,
                                 UMP_MAX_USES);
        use[task->owners_use] = (struct ump_use)UMP_USE(
            order->lists.owners, task->writes_heads ? UMP_READ_WRITE : UMP_READ);
    }

    ump_status status = ump_party_form(&task->party, name, &task->uses);

    if (!status && task->arguments)
        status = ump_audit_arguments(&task->party, task->kernel, task->arguments);
    if (status)
        return status;
    task->party.of_use[0]->request.changes_slots |= task->changes_slots;
    for (unsigned i = 0; i < task->party.members; i++)
        task->party.member[i].request.keeps_links =
            task->algorithm->order_use == UMP_ORDER_FOLLOWS && !task->alters_links;
    return task->kernel && task->kernel->node_size ? ump_party_fit(&task->party, task->kernel)
                                                   : UMP_OK;
}

/* Prepares the pools for that side, and sizes the order and the scratch. */
static ump_status prepare(struct ump_task *task, bool on_gpu)
{
    struct ump_party *party = &task->party;
    struct ump_order *order = task->order;
    ump_status status = ump_party_admit(party, on_gpu ? UMP_SIDE_DEVICE : UMP_SIDE_HOST);

    if (status)
        return status;
    task->runner = (struct ump_runner){ .pool = party->of_use[0]->pool, .on_gpu = on_gpu };
    for (unsigned i = 0; i < party->uses; i++)
        task->view[i] = ump_pool_view(party->of_use[i]->pool, party->of_use[i]->request.slots);
    if (order && task->algorithm->order_use == UMP_ORDER_BUILDS)
        status = ump_order_resize(order, task->view[0].slots,
                                  order->lists.owners ? task->view[task->owners_use].slots
                                                      : (uint32_t)order->lists.count);
    if (order && !status)
        task->arrays = ump_order_view_at(order, order->buffer->nodes.host);
    return status;
}

static size_t lay_out(struct ump_task *task, char *scratch, void *data)
{
    const bool copies_heads = task->order && task->runner.on_gpu;

    task->scratch = scratch;
    task->taken = 0;
    task->heads_copy = UMP_TAKE(task, struct ump_list, copies_heads ? task->order->lists.count : 0);
    if (task->algorithm->lay_out)
        task->algorithm->lay_out(task, data);
    return task->taken;
}

static unsigned order_access(const struct ump_task *task)
{
    static const unsigned access[] = { [UMP_ORDER_FOLLOWS] = UMP_READ,
                                       [UMP_ORDER_RELINKS] = UMP_READ_WRITE,
                                       [UMP_ORDER_BUILDS] = UMP_WRITE };

    return access[task->algorithm->order_use];
}

static ump_status acquire_order(struct ump_task *task)
{
    struct ump_order *order = task->order;
    char *base;

    if (!order)
        return UMP_OK;

    ump_status status =
        ump_buffer_acquire(order->buffer, task->runner.on_gpu ? UMP_SIDE_DEVICE : UMP_SIDE_HOST,
                           order_access(task), ump_order_bytes(order), &base);

    if (!status)
        task->arrays = ump_order_view_at(order, base);
    return status;
}

/* Notes the state of the lists that the order now matches. */
static void record_order(const struct ump_task *task, bool succeeded)
{
    struct ump_order *order = task->order;
    const struct ump_lists *lists = &order->lists;

    if (task->algorithm->order_use != UMP_ORDER_FOLLOWS) {
        order->rankings++;
        order->shifted = task->only_at != NULL;
        order->fetches = 0;
        order->whole = succeeded;
        order->length = task->arrays.length;
        for (size_t i = 0; i < lists->count; i++)
            order->heads[i] = lists->array[i].head;
    }
    if (succeeded && !task->alters_links) {
        order->link_writes = lists->pool->link_writes;
        order->owner_writes = lists->owners ? lists->owners->writes : 0;
        lists->pool->links_trusted = true;
    }
}

/* With the order and the scratch in place. */
static ump_status perform(struct ump_task *task, void *data)
{
    struct ump_party *party = &task->party;
    struct ump_runner *runner = &task->runner;
    ump_status status = ump_party_acquire(party, task->view);

    if (status)
        return status;
    if (runner->on_gpu)
        runner->error = ump_party_join(party);

    const bool began = !runner->error;

    if (began)
        status = task->algorithm->run(task, data);

    const bool ran = !runner->error || task->runner.committed;

    if (runner->on_gpu) {
        ump_party_note(party, began);
        if (task->order)
            ump_hazards_note(task->order->buffer, order_access(task));
    }
    ump_party_release(party, ran);
    for (unsigned i = 0; runner->error && task->runner.committed && i < party->members; i++)
        if (party->member[i].request.access & UMP_WRITE)
            ump_loss_declare(party->member[i].pool, runner->error);
    if (runner->error)
        status = ump_party_explain(party, runner->error);
    if (began && task->order)
        record_order(task, !status);

    const ump_status checked = runner->error ? status : ump_party_check(party);

    return status ? status : checked;
}

static void lock_order(const struct ump_task *task, bool lock)
{
    if (task->order)
        (lock ? pthread_mutex_lock : pthread_mutex_unlock)(&task->order->buffer->lock);
}

/* With the locks given up, a body that calls the library gets UMP_ERR_BUSY and does not hang. */
static void launch_on_cpu(struct ump_task *task, const struct ump_kernel_ *kernel,
                          struct ump_job_ *job)
{
    ump_party_hold(&task->party, UMP_SIDE_HOST);
    lock_order(task, false);
    ump_party_unlock(&task->party);
    ump_step_job(&task->runner, kernel, job);
    ump_party_lock(&task->party);
    lock_order(task, true);
    ump_party_let_go(&task->party, UMP_SIDE_HOST);
}

void ump_task_launch(struct ump_task *task, const struct ump_kernel_ *kernel, struct ump_job_ *job)
{
    /* An operator has no node type, and is given no view. */
    if (kernel->node_size && !task->runner.error &&
        !(task->runner.error = ump_party_watch(&task->party, job->view)))
        ump_audit_open(&task->party);
    if (task->runner.on_gpu)
        ump_step_job(&task->runner, kernel, job);
    else
        launch_on_cpu(task, kernel, job);
    ump_audit_close(&task->party);
}

/* Following links across the bus is slower than the CPU, so all must fit on the card at once. */
static bool fits(struct ump_task *task, size_t scratch)
{
    struct ump_pool *pool = task->runner.pool;
    size_t bytes = ump_room_cost(scratch);

    if (task->order)
        bytes += ump_room_cost(ump_order_bytes(task->order));
    for (unsigned i = 0; i < task->party.members; i++) {
        const struct ump_member *member = &task->party.member[i];

        bytes += ump_room_cost(ump_pool_reach(member->pool->head.stride, member->request.slots)) +
                 ump_room_cost(ump_slots_bitmap_bytes(member->request.slots));
    }
    return bytes <= ump_room_budget(pool, bytes > pool->device->held);
}

/* Sets *declined, having run nothing, if the card has no room. */
static ump_status run_on_gpu(struct ump_task *task, void *data, bool *declined)
{
    struct ump_device *device = task->party.device;
    const size_t bytes = lay_out(task, NULL, data);
    ump_status status = UMP_ERR_NOMEM;
    struct ump_guard guard;
    int error = ump_device_enter(device, &guard);

    if (error)
        return ump_party_explain(&task->party, error);
    lock_order(task, true);
    pthread_mutex_lock(&device->work);
    error = fits(task, bytes) ? ump_room_scratch(task->runner.pool, bytes) : UMP_CUDA_NO_MEMORY;
    if (!error)
        status = acquire_order(task);
    else if (error != UMP_CUDA_NO_MEMORY)
        status = ump_party_explain(&task->party, error);
    *declined = status == UMP_ERR_NOMEM;
    if (!status) {
        lay_out(task, device->scratch, data);
        status = perform(task, data);
    }
    pthread_mutex_unlock(&device->work);
    lock_order(task, false);
    ump_device_leave(device, &guard);
    return status;
}

static ump_status run_on_cpu(struct ump_task *task, void *data)
{
    struct ump_pool *pool = task->runner.pool;
    const size_t bytes = lay_out(task, NULL, data);
    struct ump_scratch *scratch = ump_scratch_take(pool, ump_max(bytes, 1));

    if (!scratch)
        return ump_pool_fail(pool, UMP_ERR_NOMEM, "%s: out of memory for %s of working arrays",
                             task->party.name, ump_size_text(bytes).text);
    lock_order(task, true);

    ump_status status = acquire_order(task);

    if (!status) {
        lay_out(task, scratch->memory, data);
        status = perform(task, data);
    }
    lock_order(task, false);
    ump_scratch_return(pool->runtime, scratch);
    return status;
}

static bool wants_gpu(const struct ump_task *task)
{
    struct ump_pool *pool = task->party.of_use[0]->pool;
    const struct ump_region *nodes = &pool->nodes;

    if (!task->party.device || ump_device_check(pool->device))
        return false;
    if (task->kernel && !ump_can_enqueue(task->kernel)) {
        ump_tell_of_cpu_kernel(task->kernel->name, pool->runtime);
        return false;
    }
    if (task->prefers_gpu || nodes->device_current || (!nodes->host_current && !pool->nodes_open))
        return true;

    const size_t used = pool->recount ? ump_slots_used(&pool->slots) : pool->used;

    return used * pool->head.stride >= WORTH_MOVING;
}

static ump_status run_locked(struct ump_task *task, void *data)
{
    if (task->only_at && *task->only_at != task->order->rankings)
        return UMP_OK;

    bool declined = !wants_gpu(task);
    ump_status status = UMP_OK;

    if (!declined && (status = prepare(task, true)))
        return status;
    if (!declined)
        status = run_on_gpu(task, data, &declined);
    if (declined && !(status = prepare(task, false)))
        status = run_on_cpu(task, data);
    return status;
}

ump_status ump_task_run(struct ump_task *task, void *data)
{
    ump_status status = form(task);

    if (status)
        return status;

    const struct ump_pool *pool = task->uses.use[0].pool;
    struct ump_platform *platform = &pool->runtime->platform;
    const double opened = ump_span_begin(platform, task->party.name);

    ump_party_lock(&task->party);
    status = run_locked(task, data);
    ump_party_unlock(&task->party);
    ump_span_end(
        platform, opened,
        (struct ump_span){ .name = task->party.name, .category = "launch", .pool = pool->name });
    return status;
}
