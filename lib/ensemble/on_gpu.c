/* Batches on a GPU: the shape of the grid, the memory on the card, and one launch a batch. */
#include "ensemble/near.h"
#include "ensemble/sides.h"
#include "ensemble/totals.h"

#include "cuda/enqueue.h"
#include "cuda/timeline.h"

#define WARP 32
#define MOST_BLOCK_THREADS 256

/* With fewer threads on a multiprocessor, it idles even at the latency of shared memory. */
#define FEWEST_SHARED_THREADS 128

/* The slab leaves most of the card to the program's pools and to other processes. */
#define SLAB_SHARE 4

static ump_status explain(const struct ump_ensemble *ensemble, int error)
{
    return ump_ensemble_fail(ensemble, error == UMP_CUDA_NO_MEMORY ? UMP_ERR_NOMEM : UMP_ERR_DEVICE,
                             "the GPU failed: %s", ensemble->device->cuda->error_text(error));
}

/*
 * Takes the block size that puts the most threads on a multiprocessor, and gives that number. The
 * sums of reals get shared memory only where that costs no thread, as a trial may record none.
 */
static int shape_blocks(struct ump_ensemble *ensemble, bool in_slab, uint32_t *resident)
{
    struct ump_batch_ tried = ensemble->batch;

    *resident = 0;
    for (uint32_t threads = MOST_BLOCK_THREADS; threads >= WARP; threads /= 2) {
        for (int with_reals = tried.all_words > tried.words; with_reals >= 0; with_reals--) {
            int blocks = 0, error = 0;

            if (ump_near_for_gpu(&tried, &ensemble->kind, threads, !in_slab, with_reals))
                error = ump_fit_trials(&ensemble->kind, &tried, in_slab, &blocks);
            if (error)
                return error;
            if ((uint32_t)blocks * threads > *resident) {
                *resident = (uint32_t)blocks * threads;
                ensemble->batch = tried;
            }
        }
    }
    return 0;
}

static size_t pool_bytes(const struct ump_ensemble *ensemble)
{
    return ensemble->batch.slots * ensemble->kind.node_size;
}

static ump_status choose_memory(struct ump_ensemble *ensemble, uint32_t *resident)
{
    const enum ump_trial_memory asked = ensemble->config.memory;
    int error = asked == UMP_TRIAL_SLAB ? 0 : shape_blocks(ensemble, false, resident);

    ensemble->memory = UMP_TRIAL_SHARED;
    if (!error && asked != UMP_TRIAL_SHARED && *resident < FEWEST_SHARED_THREADS) {
        ensemble->memory = UMP_TRIAL_SLAB;
        error = shape_blocks(ensemble, true, resident);
    }
    if (error)
        return explain(ensemble, ump_device_note(ensemble->device, error));
    if (!*resident)
        return ump_ensemble_fail(ensemble, UMP_ERR_UNSUPPORTED,
                                 "shared memory cannot hold a warp's %s, with pools of %s each",
                                 asked == UMP_TRIAL_SHARED ? "pools" : "tallies",
                                 ump_size_text(pool_bytes(ensemble)).text);
    return UMP_OK;
}

/* Whole warps, and at least one, whether or not it fits. */
static size_t lanes_in_slab(struct ump_ensemble *ensemble)
{
    const size_t limit = ensemble->runtime->platform.options.device_limit;
    size_t room = 0, total;

    ump_device_note(ensemble->device, ensemble->device->cuda->memory(&room, &total));
    if (limit)
        room = ump_min(room, limit - ump_min(limit, ensemble->device->held));
    return ump_max(room / SLAB_SHARE / pool_bytes(ensemble) / WARP, 1) * WARP;
}

static void size_grid(struct ump_ensemble *ensemble, uint32_t resident)
{
    struct ump_batch_ *batch = &ensemble->batch;
    const size_t most = resident * ump_max((size_t)ensemble->device->traits.multiprocessors, 1);
    size_t lanes = ump_min(most, ensemble->config.trials);

    if (ensemble->config.threads)
        lanes = ump_min(lanes, ensemble->config.threads);
    if (ensemble->memory == UMP_TRIAL_SLAB)
        lanes = ump_min(lanes, lanes_in_slab(ensemble));
    batch->lanes = (uint32_t)lanes;
    batch->blocks = (uint32_t)ump_min(most / batch->block_threads, ump_ceil_div(lanes, WARP));
}

static int furnish(struct ump_ensemble *ensemble)
{
    struct ump_device *device = ensemble->device;
    struct ump_batch_ *batch = &ensemble->batch;
    const size_t align = ump_max(256, ensemble->kind.node_align);
    const size_t start_bytes = batch->start_slots * ensemble->kind.node_size;
    const size_t edges_at = ump_totals_bytes(batch),
                 edge_bytes = ensemble->edge_count * sizeof(double);
    const size_t start_at = ump_round_up(edges_at + edge_bytes, align);
    const size_t slab_at = ump_round_up(start_at + start_bytes, align);
    const bool in_slab = ensemble->memory == UMP_TRIAL_SLAB;
    const size_t bytes =
        slab_at + (in_slab ? ump_round_up(batch->lanes, WARP) * pool_bytes(ensemble) : 0);
    void *card;
    int error = device->cuda->alloc_device(&card, bytes);

    if (error)
        return error;
    ensemble->card = card;
    ensemble->device_bytes = bytes;
    device->held += bytes;
    batch->stream = device->main.stream;
    batch->totals = card;
    batch->edges = (const double *)(void *)(ensemble->card + edges_at);
    batch->start = ensemble->card + start_at;
    batch->slab = in_slab ? ensemble->card + slab_at : NULL;
    error =
        device->cuda->copy(ensemble->card + start_at, ensemble->start, start_bytes, batch->stream);
    if (!error && edge_bytes)
        error = device->cuda->copy(ensemble->card + edges_at, ensemble->edges, edge_bytes,
                                   batch->stream);
    return error ? error : ump_device_drain(device, &device->main);
}

ump_status ump_gpu_trials_start(struct ump_ensemble *ensemble)
{
    struct ump_guard guard;
    uint32_t resident = 0;
    int error = ump_device_enter(ensemble->device, &guard);

    if (error)
        return explain(ensemble, error);

    const ump_status status = choose_memory(ensemble, &resident);

    if (!status) {
        size_grid(ensemble, resident);
        error = ump_device_note(ensemble->device, furnish(ensemble));
    }
    ump_device_leave(ensemble->device, &guard);
    return error ? explain(ensemble, error) : status;
}

static int launch(struct ump_ensemble *ensemble)
{
    struct ump_device *device = ensemble->device;
    const struct ump_batch_ *batch = &ensemble->batch;
    int error = device->cuda->zero(batch->totals, ump_totals_bytes(batch), batch->stream);

    if (error)
        return error;
    device->last_kernel = ensemble->kind.name;

    ump_cuda_event marker = ump_timeline_open(device, batch->stream);

    error = ump_enqueue_trials(&ensemble->kind, batch);
    ump_timeline_close(device, batch->stream, marker,
                       &(struct ump_span){ .name = ensemble->kind.name, .category = "kernel" });
    if (!error)
        error = device->cuda->copy(ensemble->fresh, batch->totals, ump_totals_bytes(batch),
                                   batch->stream);
    return error ? error : ump_device_drain(device, &device->main);
}

ump_status ump_gpu_trials_run(struct ump_ensemble *ensemble)
{
    struct ump_guard guard;
    int error = ump_device_enter(ensemble->device, &guard);

    if (!error) {
        error = ump_device_note(ensemble->device, launch(ensemble));
        ump_device_leave(ensemble->device, &guard);
    }
    return error ? explain(ensemble, error) : UMP_OK;
}

void ump_gpu_trials_stop(struct ump_ensemble *ensemble)
{
    struct ump_device *device = ensemble->device;
    struct ump_guard guard;

    device->held -= ensemble->device_bytes;
    if (!ensemble->card)
        return;

    const bool entered = !ump_device_enter(device, &guard);

    if (!device->failure && !ump_device_drain(device, &device->main))
        ump_device_note(device, device->cuda->release(ensemble->card));
    if (entered)
        ump_device_leave(device, &guard);
}
