/* An ensemble as the library sees it. */
#pragma once

#include "ensemble/ranges.h"
#include "memory/runtime.h"
#include <stdlib.h>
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

    uint64_t *totals; /* of all finished trials: batch.all_words words, as in totals.h */
    uint64_t *counts; /* like the words for reals, but with whole numbers too in their bins */
    struct ump_ranges finished;
    bool running;

    /* The engine's */
    struct ump_runtime *runtime;
    struct ump_device *device; /* NULL on the CPU */
    enum ump_trial_memory memory;
    uint64_t *fresh;     /* the totals of one batch */
    char *near;          /* on the CPU: each thread's near memory */
    char *card;          /* on a GPU: totals, edges, start and slab */
    uint64_t next_batch; /* trials */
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
void *ump_ensemble_memory(struct ump_ensemble *ensemble, size_t bytes);
