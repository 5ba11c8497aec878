/* An ensemble's finished trials and their totals, to and from a file. */
#pragma once

#include "base/file.h"
#include "ensemble/session.h"

struct ump_checkpoint {
    const char *path;
    struct ump_lock_file lock;
    uint64_t saved;  /* trials in the file */
    bool other_code; /* the file still names code that was accepted in place of this */
};

/* It borrows from the session and its ensemble, and is not to be released. */
struct ump_snapshot ump_snapshot_of(const struct ump_session *session,
                                    struct ump_fingerprint fingerprint);

/* Whether a snapshot with the ensemble's parameters agrees with them, and with itself. */
bool ump_snapshot_fits(const struct ump_snapshot *snapshot, const struct ump_ensemble *ensemble);

/* Makes it the ensemble's state. It must fit, and is still to be released. */
void ump_snapshot_adopt(struct ump_ensemble *ensemble, struct ump_snapshot *snapshot);

/*
 * Locks the session's checkpoint, and loads it unless the ensemble has already finished more
 * trials. The file's fingerprint is stored if it was checked. Close it even after a failure.
 */
ump_status ump_checkpoint_open(struct ump_checkpoint *checkpoint, const struct ump_session *session,
                               struct ump_fingerprint *fingerprint);

/* Fails if the ensemble records fractions, which its trials from a version 1 file rounded. */
ump_status ump_checkpoint_check_rounding(const struct ump_ensemble *ensemble);

ump_status ump_checkpoint_save(struct ump_checkpoint *checkpoint,
                               const struct ump_snapshot *snapshot);
void ump_checkpoint_close(struct ump_checkpoint *checkpoint);
