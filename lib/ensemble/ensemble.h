/* An ensemble as the library sees it, and the engine that runs its trials. */
#pragma once

#include "ensemble/snapshot.h"
#include "memory/runtime.h"
#include <stdlib.h>
#include <string.h>
#include <umpool/detail/batch.h>

struct ump_ensemble {
    /* What the results depend on. In `batch`, that is `seed`, the slots and the tallies' rules. */
    struct ump_trial_kind_ kind;
    struct ump_ensemble_config config; /* its `tallies` are those below, and it has no `start` */
    struct ump_tally_config tallies[UMP_MAX_TALLIES];
    void *args;  /* kind.args_size bytes, with zeros for padding if the compiler could tell */
    char *start; /* batch.start_slots nodes */
    uint32_t *start_live;
    double *edges; /* the host's copy of batch.edges */
    size_t edge_count;
    struct ump_batch_ batch;

    uint64_t *totals; /* of all finished trials: batch.all_words words */
    uint64_t *counts; /* scratch for ump_totals_read */
    struct ump_ranges finished;
    bool running;

    /* Owned by engine.c */
    struct ump_runtime *runtime;
    struct ump_device *device; /* NULL on the CPU */
    enum ump_trial_memory memory;
    uint64_t *batch_totals; /* the totals of one batch */
    char *shared;           /* on the CPU: each thread's shared memory */
    char *device_memory;    /* on a GPU: totals, edges, start and slab */
    uint64_t next_batch;    /* trials; it grows or shrinks until a batch takes about 50 ms */
    uint64_t batches, host_bytes, device_bytes;
    double seconds, longest_batch;

    char *replayed;
};

/* Fails with a message that starts with the ensemble's name. */
#define ump_ensemble_fail(ensemble, status, format, ...) \
    ump_fail(status, "ensemble '%s': " format, (ensemble)->kind.name, __VA_ARGS__)

#define ump_ensemble_out_of_memory(ensemble) \
    ump_ensemble_fail(ensemble, UMP_ERR_NOMEM, "%s", "the host is out of memory")

/* Zeroed, aligned for any node, and counted in host_bytes. NULL after a logged UMP_ERR_NOMEM. */
static inline void *ump_ensemble_alloc(struct ump_ensemble *ensemble, size_t bytes)
{
    const size_t align = ump_max(128, ensemble->kind.node_align);
    const size_t rounded = ump_round_up(ump_max(bytes, 1), align);
    void *memory = aligned_alloc(align, rounded);

    if (!memory) {
        (void)ump_ensemble_fail(ensemble, UMP_ERR_NOMEM, "the host cannot give it %s",
                                ump_size_text(bytes).text);
        return NULL;
    }
    ensemble->host_bytes += rounded;
    return memset(memory, 0, rounded);
}

/* The engine runs ranges of trials in batches, on the CPU or a GPU. The scheduler chooses them. */

/* Chooses the CPU or a GPU, and takes all the memory that batches will need. */
ump_status ump_engine_start(struct ump_ensemble *ensemble);
void ump_engine_stop(struct ump_ensemble *ensemble);

/* The next batch's trials, after `ran` of the `planned` in this one took `seconds`. */
uint64_t ump_engine_tune_batch(uint64_t threads, uint64_t planned, uint64_t ran, double seconds);

/*
 * Runs trials `first` to `first + count - 1`, in as many batches as that takes, and merges them
 * into `totals`, which may be the ensemble's. On failure the batches before the failed one are in,
 * and totals[UMP_TOTAL_TRIALS_] has grown by just those. An overflow is no failure here.
 */
ump_status ump_engine_run(struct ump_ensemble *ensemble, uint64_t first, uint64_t count,
                          uint64_t *totals);

/* Fails if the totals name a trial that misused its tallies or its pool. */
ump_status ump_engine_check_misuse(const struct ump_ensemble *ensemble, const uint64_t *totals);

/* What a run that has ended returns: a failure if the tallies leave out a trial or a value. */
ump_status ump_engine_final_status(const struct ump_ensemble *ensemble);

/* A batch of that one trial for the calling thread, whichever side the ensemble runs on. */
struct ump_batch_ ump_engine_single_trial(const struct ump_ensemble *ensemble, uint64_t trial);
