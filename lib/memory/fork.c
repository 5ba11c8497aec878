/*
 * A forked child gets the sets that are on the host, with the host back end, and never calls CUDA.
 * It inherits neither managed nor page-locked memory. So the parent copies what is used of those
 * into ordinary pages, and the child moves them to the buffer's addresses.
 */
#include "memory/internal.h"

#include "os/pages.h"
#include <stdlib.h>
#include <string.h>

static bool is_on_host(struct ump_buffer_set *set)
{
    if (set->lost_by || set->cpu_holders || set->gpu_holders)
        return false;
    for (unsigned i = 0; i < set->buffers; i++)
        if (!ump_buffer_is_on(set->buffer[i], UMP_SIDE_HOST) &&
            (i || !set->host_access || !set->backend->unified))
            return false;
    return !ump_hazards_pending(set, UMP_READ) && !ump_set_memory_is_gone(set);
}

/* Kernels that declared only a read may have written, and the child must see that. */
static bool settle_readers(struct ump_buffer_set *set)
{
    struct ump_guard guard;

    if (!set->has_readers || ump_device_enter(set->device, &guard))
        return true;

    const bool settled = !ump_hazards_collect_log(set) &&
                         !ump_transfer_to_host(set->buffer[0], ump_whole(set->buffer[0])) &&
                         !ump_hazards_wait(set, UMP_WRITE);

    ump_device_leave(set->device, &guard);
    return settled;
}

static bool copy_for_child(struct ump_buffer *buffer)
{
    struct ump_buffer_set *set = buffer->set;
    size_t bytes = buffer->region.exposed;

    if (bytes && set->hooks && !buffer->role)
        bytes = ump_min(bytes, set->hooks->used_bytes(set));
    if (!bytes)
        return true;
    buffer->for_child = ump_pages_reserve(bytes, 0);
    if (!buffer->for_child)
        return false;
    buffer->for_child_bytes = bytes;
    memcpy(buffer->for_child, buffer->region.host, bytes);
    return true;
}

/* Waiting for a set that another thread has could take as long as that thread's longest call. */
static void prepare_set(struct ump_buffer_set *set)
{
    if (pthread_mutex_trylock(&set->lock))
        return;
    set->held_for_fork = true;
    ump_bring_home_if_touched(set);
    set->child_inherits = is_on_host(set);
    if (!set->child_inherits || !set->device)
        return;
    ump_set_open(set);
    set->child_inherits = settle_readers(set);
    ump_residency_suspect(set->buffer[0], false);
    set->child_inherits = set->child_inherits && ump_residency_protect(set->buffer[0]);
    for (unsigned i = 0; i < set->buffers && set->child_inherits; i++)
        set->child_inherits = copy_for_child(set->buffer[i]);
}

/* A log handler may be running under any of these locks, so its child gets no set. */
static void before_fork(void)
{
    struct ump_runtime *runtime = ump_log_in_handler() ? NULL : ump_runtime_hold();

    if (!runtime)
        return;
    pthread_mutex_lock(&runtime->lock);
    for (struct ump_buffer_set *set = runtime->first_set; set; set = set->next)
        prepare_set(set);
}

static void drop_copies(struct ump_buffer_set *set)
{
    for (unsigned i = 0; i < set->buffers; i++) {
        struct ump_buffer *buffer = set->buffer[i];

        ump_pages_release(buffer->for_child, buffer->for_child_bytes);
        buffer->for_child = NULL;
        buffer->for_child_bytes = 0;
    }
    set->held_for_fork = set->child_inherits = false;
}

static void in_parent(void)
{
    struct ump_runtime *runtime = ump_runtime_peek();

    if (ump_log_in_handler())
        return;
    for (struct ump_buffer_set *set = runtime ? runtime->first_set : NULL; set; set = set->next) {
        if (set->held_for_fork) {
            drop_copies(set);
            pthread_mutex_unlock(&set->lock);
        }
    }
    if (runtime)
        pthread_mutex_unlock(&runtime->lock);
    ump_runtime_let_go();
}

/* A lost buffer's hole is filled too, or destroying it could unmap what came to lie there. */
static bool fill_hole(struct ump_buffer *buffer)
{
    if (!buffer->region.exposed)
        return true;
    if (!ump_pages_refill(buffer->region.host, buffer->region.exposed, buffer->for_child,
                          buffer->for_child_bytes))
        return false;
    buffer->for_child = NULL;
    return true;
}

static void become_host_set(struct ump_buffer_set *set)
{
    for (unsigned i = 0; i < set->buffers; i++) {
        struct ump_region *region = &set->buffer[i]->region;

        ump_residency_unprotect(set->buffer[i]);
        set->buffer[i]->guarded = false;
        free(region->piece_ends);
        *region = (struct ump_region){ &ump_backend_host, NULL, region->stats, region->host,
                                       .bytes = region->bytes };
        ump_residency_reset(set->buffer[i]);
    }
    free(set->timings);
    set->timings = NULL;
    set->hazards = (struct ump_hazards){ 0 };
    set->backend = &ump_backend_host;
    set->device = NULL;
    set->gpu_log = NULL;
    set->log_pending = set->has_readers = false;
    set->last_use = 0;
    set->stats.backend = ump_backend_host.name;
    set->stats.backend_reason = UMP_FORKED_TEXT;
    set->stats.device = -1;
}

static void inherit(struct ump_buffer_set *set)
{
    bool kept = set->child_inherits;

    for (unsigned i = 0; i < set->buffers; i++) {
        kept &= fill_hole(set->buffer[i]);
        if (!set->held_for_fork)
            set->buffer[i]->region.piece_ends = NULL; /* it may be in the middle of a realloc */
    }
    drop_copies(set);
    pthread_mutex_init(&set->lock, NULL);
    if (!kept)
        ump_set_declare_lost(set, UMP_CUDA_FORKED);
    else if (set->device)
        become_host_set(set);
    else if (set->buffers)
        ump_buffer_host_wrote(set->buffer[0], ump_whole(set->buffer[0]));
    if (kept && set->hooks)
        set->hooks->forked(set);
}

static void in_child(void)
{
    struct ump_runtime *runtime = ump_runtime_peek();

    if (!runtime)
        return;
    pthread_mutex_init(&runtime->creating, NULL);
    pthread_mutex_init(&runtime->lock, NULL);
    ump_platform_after_fork(&runtime->platform);
    for (struct ump_buffer_set *set = runtime->first_set; set; set = set->next)
        inherit(set);
}

void ump_sets_watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
