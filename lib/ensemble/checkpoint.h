/* An ensemble's finished trials and their totals, to and from a file. */
#pragma once

#include "ensemble/identity.h"
#include "platform/claim.h"

struct ump_checkpoint {
    const char *path;
    struct ump_claim claim;
    uint64_t saved; /* trials in the file */
};

/* It borrows from the ensemble and from `parameters`, and is not to be released. */
struct ump_snapshot ump_snapshot_of(const struct ump_ensemble *ensemble,
                                    struct ump_bytes parameters,
                                    struct ump_fingerprint fingerprint);

/* Whether a snapshot with the ensemble's parameters agrees with them, and with itself. */
bool ump_snapshot_fits(const struct ump_snapshot *snapshot, const struct ump_ensemble *ensemble);

/* Makes it the ensemble's state. It must fit, and is still to be released. */
void ump_snapshot_adopt(struct ump_ensemble *ensemble, struct ump_snapshot *snapshot);

/*
 * Claims the file, and gives the ensemble what it holds unless the ensemble is further on. If
 * `fingerprint` is not NULL, the file's is checked and stored there. Close it even after a failure.
 */
ump_status ump_checkpoint_open(struct ump_checkpoint *checkpoint, const char *path,
                               struct ump_ensemble *ensemble, struct ump_bytes parameters,
                               struct ump_fingerprint *fingerprint);
ump_status ump_checkpoint_save(struct ump_checkpoint *checkpoint,
                               const struct ump_snapshot *snapshot);
void ump_checkpoint_close(struct ump_checkpoint *checkpoint);
