/* A launch: check it, acquire its pools, run its kernel, release them. */
#include "launch/audit.h"
#include "launch/run.h"
#include "launch/stock.h"

#include "cuda/enqueue.h"
#include "pool/loss.h"
#include "pool/pace.h"

/* The locks are given up meanwhile, so that other threads' launches can read the same pools. */
static ump_status run_on_cpu(const struct ump_kernel_ *kernel, struct ump_party *party,
                             struct ump_job_ *job)
{
    struct ump_access_log_ relinked = { 0 };
    ump_status status = ump_party_acquire(party, job->view);

    if (status)
        return status;
    ump_stock(party, &job->visit);
    ump_party_watch(party, job->view);
    ump_party_hold(party, UMP_SIDE_HOST);
    ump_party_unlock(party);
    job->view[0].log_ = job->watch_links ? &relinked : job->view[0].log_;
    ump_run_on_cpu(kernel, job, 1);
    ump_party_lock(party);
    ump_party_let_go(party, UMP_SIDE_HOST);
    if (relinked.links_changed)
        ump_pool_note_write(party->of_use[0]->pool, true);
    ump_party_release(party, true);
    return ump_party_check(party);
}

static ump_status queue_on_gpu(const struct ump_kernel_ *kernel, struct ump_party *party,
                               struct ump_job_ *job)
{
    struct ump_member *visited = party->of_use[0];
    const struct ump_route *route = &visited->request.nodes;
    ump_status status = ump_party_acquire(party, job->view);
    bool began = false;

    if (status)
        return status;
    job->remote = route->way == UMP_WAY_MAPPED;

    int error = ump_party_join(party);

    if (!error)
        error = ump_stock(party, &job->visit);
    if (!error && !(error = ump_party_watch(party, job->view)))
        ump_audit_open(party);

    bool timed = !error && visited->request.map && ump_pace_start(visited->pool, kernel, route);

    if (!error && ump_route_is_chunked(route))
        error = ump_run_in_chunks(visited->pool, kernel, job, route, &began);
    else if (!error)
        began = !(error = ump_run_on_gpu(visited->pool, kernel, job));
    if (timed && !error)
        ump_pace_stop(visited->pool);
    ump_audit_close(party);
    ump_party_note(party, began);
    ump_party_release(party, !error);
    if (error && began && visited->request.access & UMP_WRITE)
        ump_loss_declare(visited->pool, error);
    return error ? ump_party_explain(party, error) : ump_party_check(party);
}

static ump_status run(const struct ump_kernel_ *kernel, struct ump_party *party, const void *args)
{
    struct ump_pool *visited = party->of_use[0]->pool;
    struct ump_job_ job = { .size = sizeof job, .arguments = args };
    bool on_gpu = party->device && ump_can_enqueue(kernel);
    ump_status status = ump_party_admit(party, on_gpu ? UMP_SIDE_DEVICE : UMP_SIDE_HOST);
    struct ump_guard guard;

    if (status || !visited->used)
        return status;
    job.end_word = (uint32_t)ump_ceil_div(visited->used, 32);
    job.watch_links = party->of_use[0]->request.watches_links;
    if (party->device && !on_gpu)
        ump_tell_of_cpu_kernel(kernel->name, visited->runtime);
    if (!on_gpu)
        return run_on_cpu(kernel, party, &job);

    int error = ump_device_enter(party->device, &guard);

    if (error)
        return ump_party_explain(party, error);
    status = queue_on_gpu(kernel, party, &job);
    ump_device_leave(party->device, &guard);
    return status;
}

static ump_status launch(const struct ump_kernel_ *kernel, const struct ump_uses *uses,
                         const void *args)
{
    struct ump_party party;
    ump_status status = ump_party_form(&party, kernel->name, uses);

    if (status || (status = ump_party_fit(&party, kernel)) ||
        (status = ump_audit_arguments(&party, kernel, args)))
        return status;

    const struct ump_member *visited = party.of_use[0];
    struct ump_platform *platform = &visited->pool->runtime->platform;
    double opened = ump_span_begin(platform, kernel->name);

    ump_party_lock(&party);
    status = run(kernel, &party, args);
    ump_party_unlock(&party);
    ump_span_end(platform, opened,
                 (struct ump_span){ .name = kernel->name,
                                    .category = "launch",
                                    .pool = visited->pool->name,
                                    .note = visited->request.why });
    return status;
}

ump_status ump_launch_(const struct ump_kernel_ *kernel, const struct ump_uses *uses,
                       const void *args)
{
    return ump_remember_for_wait(launch(kernel, uses, args));
}
