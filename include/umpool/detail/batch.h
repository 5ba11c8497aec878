/*
 * What UMP_TRIAL and the library pass to each other. A batch is a range of trials that one launch
 * runs. Each thread runs one trial at a time in a private pool, which lies in its block's shared
 * memory or in the slab, an array in global memory. On the CPU a block is one thread, and its
 * "shared memory" is ordinary memory.
 */
#ifndef UMPOOL_DETAIL_BATCH_H
#define UMPOOL_DETAIL_BATCH_H

#include <umpool/ensemble.h>

UMP_BEGIN_C_

/*
 * The totals of some trials are 64-bit words: these, and then each tally's. All zeros stands for no
 * trials. Merging adds the words that are counters. The others are keys: values encoded so that
 * merging keeps the greatest. The key of a trial is the complement of its number.
 */
enum {
    UMP_TOTAL_TRIALS_,
    UMP_TOTAL_OVERFLOWED_,
    UMP_TOTAL_PARTIAL_,   /* trials that recorded and then overflowed */
    UMP_TOTAL_MISUSE_,    /* key of the first trial that misused a tally or node */
    UMP_TOTAL_OVERFLOWS_, /* keys of the first trials that overflowed */
    UMP_TOTAL_HEAD_ = UMP_TOTAL_OVERFLOWS_ + UMP_OVERFLOWS_LISTED
};

/* A tally's words. Wide sums start with their low word. */
enum {
    UMP_TALLY_COUNT_,
    UMP_TALLY_POSITIVE_,
    UMP_TALLY_NEGATIVE_ = UMP_TALLY_POSITIVE_ + 2,
    UMP_TALLY_SQUARES_ = UMP_TALLY_NEGATIVE_ + 2,
    UMP_TALLY_MAX_ = UMP_TALLY_SQUARES_ + 3, /* key: the value with its top bit flipped */
    UMP_TALLY_MIN_,                          /* key: the complement of that */
    UMP_TALLY_REJECTED_,
    UMP_TALLY_BELOW_,
    UMP_TALLY_ABOVE_,
    UMP_TALLY_BINS_
};

/*
 * A tally with no resolution has these words too, after those of all tallies, for the values that
 * are not 64-bit integers. A sum has a word for each 32-bit digit; merging moves the carries up.
 */
#define UMP_REAL_POINT_ 1088 /* the bits of a sum's fraction; squares have twice as many */
enum {
    UMP_REAL_COUNT_,
    UMP_REAL_MAX_, /* key: a positive double's bits with the top one set, else their complement */
    UMP_REAL_MIN_, /* key: the complement of that */
    UMP_REAL_POSITIVE_,
    UMP_REAL_NEGATIVE_ = UMP_REAL_POSITIVE_ + 68,
    UMP_REAL_SQUARES_ = UMP_REAL_NEGATIVE_ + 68,
    UMP_REAL_BINS_ = UMP_REAL_SQUARES_ + 134
};

/* A tally, in units of its resolution. */
struct ump_tally_rule_ {
    double scale; /* 1 / resolution */
    int64_t low;
    uint64_t span; /* 0 if the bins must be searched, as their ends are not whole units */
    uint32_t bins;
    uint32_t first_word;
    /* `bins` if each holds one value, else 0. Such bins imply their part of the sums and keys. */
    uint32_t exact_bins;
    bool whole; /* the scale is 1 */
};

/* Trials `first` to `first + count - 1`, and how to run them. */
struct ump_batch_ {
    uint64_t seed, first;
    uint32_t count;
    uint32_t lanes; /* threads that take trials */
    uint32_t blocks, block_threads;
    const void *arguments;
    struct CUstream_st *stream;
    uint64_t *totals;
    bool dry_run; /* run each trial without recording first, to see if it overflows */
    bool only_dry_run;

    /* A pool has a slot for UMP_NIL, so that a trial which writes there harms no other. */
    uint32_t slots;
    uint32_t start_slots; /* those in `start`, at least 1 */
    const char *start;
    char *slab;      /* NULL if the pools are in shared memory */
    uint32_t stride; /* between the slots of a pool in shared memory */

    /* Shared memory holds keys, sums, any counters, and from `tally_bytes` on any pools. */
    uint32_t shared_bytes, tally_bytes;
    uint32_t sums_at, counters_at;
    uint32_t copies; /* of keys and sums, so that a warp's threads do not collide: a power of 2 */
    bool shared_counters;

    uint32_t tally_count, words; /* without the words for reals */
    struct ump_tally_rule_ tally[UMP_MAX_TALLIES];

    uint32_t all_words;
    bool shared_reals;                    /* shared memory has counters for all_words */
    uint32_t first_real[UMP_MAX_TALLIES]; /* 0 for a tally with a resolution */
    uint32_t first_edge[UMP_MAX_TALLIES];
    const double *edges; /* in units: bins + 1 for each tally that may be searched */
};

/* What is left of a private pool: the slots used so far, and the first of the freed ones. */
struct ump_trial_slots_ {
    uint32_t used, free;
};

/* In place of `used`, once an allocation has failed. */
#define UMP_OVERFLOWED_ UINT32_MAX

/* What UMP_TRIAL compiles into a program. `version` and `name` stay first in every version. */
struct ump_trial_kind_ {
    uint32_t version; /* UMP_KERNEL_ABI_ */
    const char *name;
    size_t node_size, node_align, link, back_link, args_size;

    /* Runs one thread's trials, and returns what the last one left. */
    struct ump_trial_slots_ (*cpu)(const struct ump_batch_ *batch, uint32_t block, uint32_t thread,
                                   char *shared);

    /*
     * May be NULL. Queues the batch; or, given `fit`, only says how many of its blocks one
     * multiprocessor holds. Returns a cudaError_t.
     */
    int (*gpu)(const struct ump_batch_ *batch, bool in_slab, int *fit);

    /* Zeroes struct padding, since a checkpoint identifies arguments and nodes by a hash. */
    void (*clear_padding)(void *args, void *nodes, uint32_t node_count);
};

UMP_API ump_status ump_ensemble_create_(const struct ump_trial_kind_ *kind,
                                        const struct ump_ensemble_config *config, const void *args,
                                        struct ump_ensemble **ensemble);

UMP_END_C_

/*
 * The offset of a thread's slot 0 among the pools in shared memory. Equal slots of all threads form
 * a row, and a row is a multiple of the 128 bytes that the banks span, so a node's bank does not
 * depend on its ref. Padding is added wherever two threads of a warp would otherwise hit the same
 * bank.
 */
UMP_INLINE_ uint32_t ump_shared_offset_(uint32_t thread, uint32_t node_size, uint32_t node_align)
{
    const uint32_t power = node_size & (0u - node_size); /* the greatest of 2 that divides it */

    if (power == node_align)
        return thread * node_size;
    return thread * node_size + thread / (power < 128 ? 128 / power : 1) * node_align;
}

/*
 * A thread's index in the batch. Warps go to the blocks in turn, so that a small batch still
 * spreads over the GPU.
 */
UMP_INLINE_ uint32_t ump_lane_(const struct ump_batch_ *batch, uint32_t block, uint32_t thread)
{
    return (thread / 32 * batch->blocks + block) * 32 + thread % 32;
}

#endif
