/*
 * A session is what each rank holds during one call that runs an ensemble: the identity of the run,
 * by which checkpoints and ranks are matched, and its outcome so far.
 */
#pragma once

#include "base/file.h"
#include "base/log.h"
#include "ensemble/ensemble.h"
#include "ensemble/snapshot.h"
#include <umpool/run.h>

/* How a run, or a part of it, ended: plain data that can go to another thread or rank. */
struct ump_outcome {
    ump_status status;
    int signal;
    char message[UMP_MESSAGE_SIZE];
};

/* Stores this thread's latest failure, unless one is stored already. A failure replaces a stop. */
void ump_outcome_note(struct ump_outcome *outcome, ump_status status);

/* `signal` is 0 if the program asked. */
void ump_outcome_stop(struct ump_outcome *outcome, int signal);

/* Makes it this thread's latest failure and stop signal, with nothing logged, and returns it. */
ump_status ump_outcome_deliver(const struct ump_outcome *outcome);

/* The labels and values of a snapshot. The caller frees the data. `version` may be NULL. */
ump_status ump_parameters_of(const struct ump_ensemble *ensemble, const char *version,
                             bool version_1, struct ump_bytes *parameters);

struct ump_difference {
    char text[UMP_MESSAGE_SIZE / 2];
};

/* The first difference, as in "the seed is 1 there, but 2 here"; or "". */
struct ump_difference ump_parameters_compare(struct ump_bytes there, struct ump_bytes here);

/* A hash of `digest`, or if that is NULL, of the machine code around the trial. */
uint64_t ump_code_of(const struct ump_ensemble *ensemble, const char *digest);

/* How the codes differ and how to accept that; or "" if they are the same, or it is accepted. */
struct ump_difference ump_code_compare(const struct ump_ensemble *ensemble, uint64_t there,
                                       uint64_t here);

#define UMP_MOST_FINGERPRINT_TRIALS 256

/*
 * Hashes what the first fingerprint->trials trials record, or if that is 0, as many as run in 20
 * ms. They run on this thread. *reals, unless NULL, says whether they recorded any fraction.
 */
ump_status ump_fingerprint_take(const struct ump_ensemble *ensemble,
                                struct ump_fingerprint *fingerprint, bool *reals);

struct ump_session {
    struct ump_ensemble *ensemble; /* NULL if the session did not open */
    struct ump_run_config config;
    struct ump_bytes parameters;
    uint64_t code;    /* 0 until ump_session_identify */
    uint64_t *totals; /* of the latest range that ran here */
    bool catching;
    struct ump_outcome outcome;
};

/* Close it even after a failure, which is in `outcome`. */
void ump_session_open(struct ump_session *session, struct ump_ensemble *ensemble,
                      const struct ump_run_config *config);
void ump_session_close(struct ump_session *session);

/* Sets `code`, which a run needs only if it has a checkpoint or other ranks. */
void ump_session_identify(struct ump_session *session);

/* Turns a caught signal into a stop. */
void ump_session_check_signal(struct ump_session *session);

/* Runs the range into `totals`, and cuts it to the part that finished. Any thread may call it. */
ump_status ump_session_run(const struct ump_session *session, struct ump_trial_range *range);

/* A checkpoint holds the finished trials and their totals in a file, for a later session. */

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
