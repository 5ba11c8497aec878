/*
 * What the files of this folder offer one another, from the lowest up. The caller holds the set's
 * lock. A function that returns an int returns a CUDA error, and needs the device to be entered.
 */
#pragma once

#include "memory/buffer.h"

static inline void ump_set_open(struct ump_buffer_set *set)
{
    if (set->hooks)
        set->hooks->open(set);
}

static inline void ump_set_close(struct ump_buffer_set *set)
{
    if (set->hooks)
        set->hooks->close(set);
}

/* residency.c: the only place where the table of states in buffer.h is applied */

void ump_residency_reset(struct ump_buffer *buffer);

/* What that side lacks of the first `bytes`. The host can lack only what a launch has covered. */
struct ump_byte_range ump_residency_missing(const struct ump_buffer *buffer, enum ump_side side,
                                            size_t bytes);

/* The bytes that launches have covered, and those of them that are current on the GPU. */
size_t ump_residency_extent(const struct ump_buffer *buffer);
size_t ump_residency_device_bytes(const struct ump_buffer *buffer);

/* The events. `end` is the end of what was copied or used. */
void ump_residency_copied(struct ump_buffer *buffer, enum ump_side to, size_t end);
void ump_residency_written(struct ump_buffer *buffer, enum ump_side by);
void ump_residency_read_by_host(struct ump_buffer *buffer);
void ump_residency_launched(struct ump_buffer *buffer, const struct ump_route *route);
void ump_residency_dropped(struct ump_buffer *buffer);
void ump_residency_scattered(struct ump_buffer *buffer);
void ump_residency_truncated(struct ump_buffer *buffer, size_t end);

/* hazards.c */

void ump_hazards_release(struct ump_buffer_set *set);

/* As ump_set_collect_log. */
int ump_hazards_collect_log(struct ump_buffer_set *set);

/* loss.c */

/* Whether the first buffer was CUDA's memory, and went with the context. */
bool ump_set_memory_is_gone(struct ump_buffer_set *set);

/* Enters the device around `step`, and gives its error as a status. */
ump_status ump_set_on_device(struct ump_buffer_set *set, int (*step)(void *), void *context,
                             const char *doing);

/* transfer.c */

/* Queues one transfer, counted and traced. It changes no state. */
int ump_transfer(struct ump_buffer *buffer, const struct ump_transfer *transfer);

/* These queue on the main stream what that side lacks, if anything. */
int ump_transfer_to_host(struct ump_buffer *buffer);
int ump_transfer_to_device(struct ump_buffer *buffer, size_t bytes);

void ump_advise(struct ump_buffer *buffer, enum ump_prefer prefer, bool read_mostly);

/* Page-locks that much, so that kernels can reach it. It waits for the set's work if it must. */
int ump_pin(struct ump_buffer *buffer, size_t bytes);

/* Copies go faster from locked pages, but work without, and a small buffer is not worth it. */
void ump_pin_for_copies(struct ump_buffer *buffer, size_t bytes);

/* budget.c */

/* What direct buffers hold on a GPU. It belongs to the process, as they outlive a runtime. */
struct ump_direct_share {
    _Atomic size_t held;
    ump_direct_evictor *_Atomic evict; /* set before anything is held */
};

struct ump_direct_share *ump_direct_share(const struct ump_device *device);

/* The most that may be held on the set's GPU. With `fresh`, an old figure is measured again. */
size_t ump_budget(struct ump_buffer_set *set, bool fresh);

/* Gives the buffer a place on the GPU. It evicts other sets only if `evict` is set. */
int ump_budget_hold(struct ump_buffer *buffer, size_t bytes, bool evict);

/* Gives that place up. On the mirror, the GPU must be done with it. */
void ump_budget_drop(struct ump_buffer *buffer);

/* Releases the scratch memory that is larger than `most`, if this set is what needed it. */
void ump_scratch_trim(struct ump_buffer_set *user, size_t most);

/* timing.c: times large maps that cross the bus. A failure only loses a timing. */

/* Around what a launch queues. If start is false, there is nothing to stop. */
bool ump_timing_start(struct ump_buffer_set *set, const struct ump_route *route);
void ump_timing_stop(struct ump_buffer_set *set);

/* Fills in the facts' paces. It never waits. */
void ump_timing_tell(struct ump_buffer_set *set, const void *kernel, struct ump_facts *facts);
void ump_timing_release(struct ump_buffer_set *set);

/* fork.c */

void ump_sets_watch_forks(void);
