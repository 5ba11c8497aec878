/* The bytes of a checkpoint, which ranks also send each other. docs/long-runs.md has the format. */
#pragma once

#include "ensemble/ranges.h"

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
