/* An ensemble's finished trials and their totals, to and from a file. */
#pragma once

#include "base/file.h"
#include "ensemble/session.h"

struct ump_checkpoint {
    const char *path;
    struct ump_lock_file claim;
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
 * Claims the session's file, and gives the ensemble what it holds unless the ensemble is further
 * on. If the file's fingerprint is checked, it is stored. Close it even after a failure.
 */
ump_status ump_checkpoint_open(struct ump_checkpoint *checkpoint, const struct ump_session *session,
                               struct ump_fingerprint *fingerprint);

/* Fails if the ensemble has trials from a version 1 file, and has since shown that it rounded them.
 */
ump_status ump_checkpoint_check_rounding(const struct ump_ensemble *ensemble);

ump_status ump_checkpoint_save(struct ump_checkpoint *checkpoint,
                               const struct ump_snapshot *snapshot);
void ump_checkpoint_close(struct ump_checkpoint *checkpoint);
