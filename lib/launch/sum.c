/* Adds up a field on the side that has the nodes. No policy is asked, and no turn is counted. */
#include "launch/sum.h"

#include "cuda/enqueue.h"
#include "launch/run.h"
#include "pool/acquire.h"
#include "pool/check.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include "pool/room.h"

#define MOST_PARTS 1024
#define LEAST_PART_WORDS 32

static void sum_on_cpu(const struct ump_job_ *job)
{
    const struct ump_sum_args args = *(const struct ump_sum_args *)job->arguments;
    const struct ump_view view = job->view[0];

    for (struct ump_job_ part = *job; part.first_word < job->end_word;
         part.first_word += args.words_per_part) {
        struct ump_total total = { 0 };

        part.end_word = (uint32_t)ump_min(part.first_word + args.words_per_part, job->end_word);
        UMP_VISIT_(&part, slot, ump_total_add(&total, view.base + slot * view.stride, args.field))
        args.totals[part.first_word / args.words_per_part] = total;
    }
}

static const struct ump_kernel_ kernel = { .size = sizeof kernel,
                                           .name = "ump_sum",
                                           .form = UMP_FORM_EACH_,
                                           .access = UMP_READ,
                                           .args_size = sizeof(struct ump_sum_args),
                                           .cpu = sum_on_cpu,
                                           .gpu = ump_sum_on_gpu };

static int total_on_card(struct ump_pool *pool, struct ump_job_ *job, struct ump_sum_args *args)
{
    struct ump_device *device = pool->device;
    size_t bytes = ump_ceil_div(job->end_word, args->words_per_part) * sizeof *args->totals;
    struct ump_sum_args on_card = *args;
    int error = ump_room_scratch(pool, MOST_PARTS * sizeof *args->totals);

    on_card.totals = (struct ump_total *)device->scratch;
    job->arguments = &on_card;
    if (!error)
        error = ump_hazards_join(pool, UMP_READ);
    if (!error)
        error = ump_run_on_gpu(pool, &kernel, job);
    job->arguments = args;
    if (error)
        return error;
    error = device->cuda->copy(args->totals, on_card.totals, bytes, device->main.stream);
    ump_hazards_note(pool, UMP_READ);
    return error ? error : ump_hazards_finish(pool);
}

/* The host may have allocated and freed since the launch, so the bitmap may have to go again. */
static int try_on_card(struct ump_pool *pool, struct ump_job_ job, struct ump_sum_args *args)
{
    struct ump_guard guard;
    int error = ump_device_enter(pool->device, &guard);

    if (error)
        return error;
    error = ump_acquire_in_place(pool, job.view[0].slots, &job.view[0]);
    job.visit = job.view[0].live;
    if (!error) {
        pthread_mutex_lock(&pool->device->work);
        error = total_on_card(pool, &job, args);
        pthread_mutex_unlock(&pool->device->work);
    }
    ump_device_leave(pool->device, &guard);
    return ump_device_note(pool->device, error);
}

static bool is_on_card(const struct ump_pool *pool)
{
    return pool->device && !pool->device->failure && ump_can_enqueue(&kernel) &&
           (pool->nodes.device_current || (!pool->nodes.host_current && !pool->nodes_open));
}

static ump_status sum_locked(struct ump_pool *pool, struct ump_field field, double *sum)
{
    ump_status status = ump_admit(pool, UMP_READ);

    /* Otherwise the sum is queued behind earlier kernels, with no wait before it. */
    if (!status && (pool->slots_in_flux || pool->suspect == UMP_SUSPECT_HOST || !pool->log_pending))
        status = ump_acquire_slots(pool, UMP_READ);
    if (status)
        return status;

    uint32_t used = pool->recount ? ump_slots_used(&pool->slots) : pool->used;
    size_t words = ump_ceil_div(used, 32);
    struct ump_total totals[MOST_PARTS], all = { 0 };
    struct ump_sum_args args = {
        field, (uint32_t)ump_max(ump_ceil_div(words, MOST_PARTS), LEAST_PART_WORDS), totals
    };
    const struct ump_job_ job = { .size = sizeof job,
                                  .end_word = (uint32_t)words,
                                  .visit = pool->slots.live,
                                  .arguments = &args,
                                  .view = { ump_pool_view(pool, used) } };

    if (used && !(is_on_card(pool) && !try_on_card(pool, job, &args))) {
        status = ump_acquire_to_look(pool, UMP_READ);
        if (status)
            return status;
        ump_run_on_cpu(&kernel, &job, args.words_per_part);
    }
    for (size_t part = 0; part * args.words_per_part < words; part++)
        all = ump_total_plus(all, totals[part]);

    const __int128 high = field.type == UMP_UINT64 ? (__int128)all.high : (int64_t)all.high;

    *sum = all.real + (double)(high * ((int64_t)1 << 32) + all.low);
    /* The wait is over, so what earlier kernels logged can be told at no cost. */
    return ump_acquire_slots(pool, UMP_READ);
}

ump_status ump_sum(struct ump_pool *pool, struct ump_field field, double *sum)
{
    ump_status status = pool && sum ? ump_field_check(__func__, pool, field) : ump_null_argument();

    if (status)
        return status;

    struct ump_platform *platform = &pool->runtime->platform;
    double opened = ump_span_begin(platform, kernel.name);

    pthread_mutex_lock(&pool->lock);
    ump_check_open(pool);
    status = sum_locked(pool, field, sum);
    ump_check_close(pool);
    pthread_mutex_unlock(&pool->lock);
    ump_span_end(
        platform, opened,
        (struct ump_span){ .name = kernel.name, .category = "launch", .pool = pool->name });
    return status;
}
