/* All that decides an ensemble's tallies, in a form that two runs can compare. */
#pragma once

#include "ensemble/ensemble.h"
#include "ensemble/snapshot.h"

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
 * Runs fingerprint->trials trials on this thread, or if that is 0, as many as take a moment.
 * `reals`, unless it is NULL, is told whether they need the words for reals.
 */
ump_status ump_fingerprint_take(const struct ump_ensemble *ensemble,
                                struct ump_fingerprint *fingerprint, bool *reals);
