/*
 * A snapshot is the state of an ensemble: which trials have finished, and their totals. Checkpoints
 * store it, and MPI ranks send it to each other. docs/long-runs.md has its format.
 */
#pragma once

#include <umpool/base.h>

struct ump_trial_range {
    uint64_t first, count;
};

/* A set of trials; all zeros is empty. The ranges ascend, and none is empty or touches the next. */
struct ump_ranges {
    struct ump_trial_range *items;
    size_t count, capacity;
    uint64_t total;
};

void ump_ranges_release(struct ump_ranges *set);

/*
 * Records no message. An empty range adds nothing.
 *
 * @return UMP_ERR_INVALID if it overlaps the set or ends past UINT64_MAX, or UMP_ERR_NOMEM. The set
 *         is then unchanged.
 */
ump_status ump_ranges_add(struct ump_ranges *set, struct ump_trial_range range);

/* Makes sure that the next add has memory. */
bool ump_ranges_reserve(struct ump_ranges *set);

/* The first run of numbers in [from, end) that the set lacks; empty if there is none. */
struct ump_trial_range ump_ranges_gap(const struct ump_ranges *set, uint64_t from, uint64_t end);

static inline uint64_t ump_range_end(struct ump_trial_range range)
{
    return range.first + range.count;
}

#define UMP_SNAPSHOT_VERSION 2
#define UMP_SNAPSHOT_HEAD_BYTES 56

struct ump_bytes {
    char *data;
    size_t size;
};

/* A hash of what the first few trials record. */
struct ump_fingerprint {
    uint32_t trials;
    uint64_t hash;
};

struct ump_snapshot {
    struct ump_bytes parameters; /* a label, a value, a label, ...; each ends with a zero */
    struct ump_fingerprint fingerprint;
    struct ump_ranges finished;
    uint64_t *totals;
    size_t words;
    uint64_t code;  /* that ran the trials, as ump_code_of gives it */
    bool version_1; /* it has no code, and no words for reals */
};

/* None of these records a message. A failure other than UMP_ERR_NOMEM has its cause in *why. */

/* The caller frees the data, which is NULL if memory ran out. */
struct ump_bytes ump_snapshot_encode(const struct ump_snapshot *snapshot);

/* Checks the first bytes against the size of the whole, so that a wrong file need not be read. */
ump_status ump_snapshot_check_head(const void *head, uint64_t whole_size, const char **why);

/* Takes any bytes. The result is a copy, to be released; after a failure it is all zeros. */
ump_status ump_snapshot_decode(const void *data, size_t size, struct ump_snapshot *snapshot,
                               const char **why);
void ump_snapshot_release(struct ump_snapshot *snapshot);
