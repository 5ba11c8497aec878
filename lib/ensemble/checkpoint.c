#include "ensemble/session.h"

#include "ensemble/tallies.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define WHAT "checkpoint"

_Static_assert(UMP_TOTAL_HEAD_ == 20 && UMP_TALLY_BINS_ == 13 && UMP_REAL_BINS_ == 273,
               "checkpoints hold these words: a new layout needs a new version of the format");

/* The word of the totals that counts trials from a version 1 file. Merging leaves it alone. */
#define FROM_VERSION_1 UMP_TOTAL_PARTIAL_

#define refuse(status, path, format, ...) \
    ump_fail(status, "cannot resume from the " WHAT " '%s': " format, path, __VA_ARGS__)

struct ump_snapshot ump_snapshot_of(const struct ump_session *session,
                                    struct ump_fingerprint fingerprint)
{
    const struct ump_ensemble *ensemble = session->ensemble;

    return (struct ump_snapshot){ .parameters = session->parameters,
                                  .fingerprint = fingerprint,
                                  .finished = ensemble->finished,
                                  .totals = ensemble->totals,
                                  .words = ensemble->batch.all_words,
                                  .code = session->code };
}

bool ump_snapshot_fits(const struct ump_snapshot *snapshot, const struct ump_ensemble *ensemble)
{
    const struct ump_ranges *finished = &snapshot->finished;
    const uint64_t end = finished->count ? ump_range_end(finished->items[finished->count - 1]) : 0;

    return snapshot->words == ensemble->batch.all_words && end <= ensemble->config.trials &&
           snapshot->totals[UMP_TOTAL_TRIALS_] == finished->total &&
           snapshot->totals[UMP_TOTAL_OVERFLOWED_] <= finished->total &&
           snapshot->fingerprint.trials <= UMP_MOST_FINGERPRINT_TRIALS &&
           ump_totals_agree(&ensemble->batch, snapshot->totals);
}

void ump_snapshot_adopt(struct ump_ensemble *ensemble, struct ump_snapshot *snapshot)
{
    const struct ump_ranges before = ensemble->finished;

    ensemble->finished = snapshot->finished;
    snapshot->finished = before;
    memcpy(ensemble->totals, snapshot->totals, ump_totals_bytes(&ensemble->batch));
}

static ump_status cannot_read(const char *path, const char *cause)
{
    return ump_fail(UMP_ERR_IO, "cannot read the " WHAT " '%s': %s", path, cause);
}

/* UMP_ERR_IO leaves the cause in errno. */
static ump_status decode_file(FILE *file, size_t size, struct ump_snapshot *snapshot,
                              const char **why)
{
    char head[UMP_SNAPSHOT_HEAD_BYTES] = "";

    if (fread(head, 1, sizeof head, file) < sizeof head && ferror(file))
        return UMP_ERR_IO;

    ump_status status = ump_snapshot_check_head(head, size, why);
    char *data = status ? NULL : malloc(size);

    if (!data)
        return status ? status : UMP_ERR_NOMEM;
    memcpy(data, head, sizeof head);
    size = sizeof head + fread(data + sizeof head, 1, size - sizeof head, file);
    status = ferror(file) ? UMP_ERR_IO : ump_snapshot_decode(data, size, snapshot, why);
    free(data);
    return status;
}

/* The snapshot stays all zeros if there is nothing to resume from. */
static ump_status load(const char *path, struct ump_snapshot *snapshot)
{
    const char *why = "memory ran out";
    FILE *file = fopen(path, "rbe");
    struct stat about;

    if (!file)
        return errno == ENOENT ? UMP_OK : cannot_read(path, strerror(errno));

    ump_status status = fstat(fileno(file), &about) ? UMP_ERR_IO : UMP_OK;

    /* mktemp makes such a file, and there is nothing in it to lose. */
    if (!status && !about.st_size)
        ump_log(UMP_LOG_WARN, "the " WHAT " '%s' is empty, so the run starts afresh", path);
    else if (!status)
        status = decode_file(file, (size_t)about.st_size, snapshot, &why);
    if (status == UMP_ERR_IO)
        why = strerror(errno);
    fclose(file);
    if (!status)
        return UMP_OK;
    return status == UMP_ERR_IO ? cannot_read(path, why) : refuse(status, path, "%s", why);
}

static ump_status check_parameters(const char *path, const struct ump_snapshot *snapshot,
                                   const struct ump_session *session)
{
    struct ump_bytes ours;
    ump_status status =
        ump_parameters_of(session->ensemble, session->config.version, snapshot->version_1, &ours);

    if (!status) {
        const struct ump_difference difference = ump_parameters_compare(snapshot->parameters, ours);

        if (*difference.text)
            status = refuse(UMP_ERR_MISMATCH, path, "it is from another run: %s", difference.text);
    }
    free(ours.data);
    return status;
}

/* Gives a version 1 snapshot its words for reals. */
static ump_status widen(struct ump_snapshot *snapshot, const struct ump_ensemble *ensemble)
{
    if (!snapshot->version_1 || snapshot->words != ensemble->batch.words)
        return UMP_OK;

    uint64_t *totals = calloc(1, ump_totals_bytes(&ensemble->batch));

    if (!totals)
        return ump_ensemble_out_of_memory(ensemble);
    memcpy(totals, snapshot->totals, snapshot->words * sizeof *totals);
    totals[FROM_VERSION_1] = snapshot->finished.total;
    free(snapshot->totals);
    snapshot->totals = totals;
    snapshot->words = ensemble->batch.all_words;
    return UMP_OK;
}

static bool version_1_moved_bins(const struct ump_ensemble *ensemble)
{
    for (uint32_t i = 0; i < ensemble->batch.tally_count; i++) {
        const struct ump_tally_rule_ *rule = &ensemble->batch.tally[i];
        const struct ump_tally_config *tally = &ensemble->tallies[i];

        if (rule->bins &&
            (rint(tally->low * rule->scale) != (double)rule->low ||
             rint(tally->high * rule->scale) != (double)(rule->low + (int64_t)rule->span)))
            return true;
    }
    return false;
}

static bool was_rounded(const struct ump_ensemble *ensemble, const uint64_t *totals)
{
    return totals[FROM_VERSION_1] && ump_totals_have_reals(&ensemble->batch, totals);
}

ump_status ump_checkpoint_check_rounding(const struct ump_ensemble *ensemble)
{
    if (!was_rounded(ensemble, ensemble->totals))
        return UMP_OK;
    return ump_ensemble_fail(
        ensemble, UMP_ERR_MISMATCH,
        "it records fractions, which the version 1 " WHAT " of its first %" PRIu64
        " trials rounded to whole numbers: start the program again to repeat them",
        ensemble->totals[FROM_VERSION_1]);
}

/* Whether version 1 moved its bins, or rounded values that are now kept as they are. */
static ump_status find_if_inexact(const struct ump_snapshot *snapshot,
                                  const struct ump_ensemble *ensemble, bool *inexact)
{
    struct ump_fingerprint probe = { 0 };

    *inexact = snapshot->version_1 ? version_1_moved_bins(ensemble)
                                   : was_rounded(ensemble, snapshot->totals);
    if (*inexact || !snapshot->version_1 || ensemble->batch.all_words == ensemble->batch.words)
        return UMP_OK;
    probe.trials = snapshot->fingerprint.trials;
    return ump_fingerprint_take(ensemble, &probe, inexact);
}

/* Its trials must run again, but its results may have been used, so a copy is kept. */
static ump_status set_aside(const char *path, const struct ump_snapshot *snapshot,
                            const struct ump_ensemble *ensemble)
{
    struct ump_snapshot as_read = *snapshot;
    struct ump_checkpoint copy = { 0 };
    char *name;

    if (asprintf(&name, "%s.rounded", path) < 0)
        return ump_ensemble_out_of_memory(ensemble);
    if (as_read.version_1) {
        as_read.words = ensemble->batch.words;
        as_read.totals[FROM_VERSION_1] = 0;
    }
    copy.path = name;

    const ump_status status = ump_checkpoint_save(&copy, &as_read);

    if (!status)
        ump_log(UMP_LOG_WARN,
                "the " WHAT " '%s' has values or bins that version 1 rounded, so its %" PRIu64
                " trials run again; it is kept as '%s'",
                path, snapshot->finished.total, name);
    free(name);
    return status;
}

static ump_status check_code(const char *path, const struct ump_snapshot *snapshot,
                             const struct ump_session *session, struct ump_fingerprint *fingerprint)
{
    *fingerprint = snapshot->fingerprint;

    const ump_status status =
        fingerprint->trials ? ump_fingerprint_take(session->ensemble, fingerprint, NULL) : UMP_OK;

    if (status)
        return status;
    if (fingerprint->hash != snapshot->fingerprint.hash)
        return refuse(
            UMP_ERR_MISMATCH, path,
            "it is from another version of the trial: trials 0 to %u now record other values. "
            "Delete it to start afresh, or if only rounding has changed, accept it by turning "
            "compare_trials off",
            fingerprint->trials - 1);

    const struct ump_difference difference =
        ump_code_compare(session->ensemble, snapshot->code, session->code);

    if (snapshot->version_1 || !*difference.text)
        return UMP_OK;
    return refuse(UMP_ERR_MISMATCH, path, "other code wrote it, so delete it to start afresh: %s",
                  difference.text);
}

static ump_status resume(struct ump_checkpoint *checkpoint, struct ump_snapshot *snapshot,
                         const struct ump_session *session, struct ump_fingerprint *fingerprint)
{
    struct ump_ensemble *ensemble = session->ensemble;
    const char *path = checkpoint->path;
    ump_status status = check_parameters(path, snapshot, session);
    bool inexact;

    if (status || (status = widen(snapshot, ensemble)))
        return status;
    /* Moved bins are laid out in another way, so their counts cannot be checked. */
    if (snapshot->words != ensemble->batch.all_words ||
        (!(snapshot->version_1 && version_1_moved_bins(ensemble)) &&
         !ump_snapshot_fits(snapshot, ensemble)))
        return refuse(UMP_ERR_CORRUPT, path, "%s",
                      "it is damaged: its counts do not agree with its parameters");
    if ((status = find_if_inexact(snapshot, ensemble, &inexact)) || inexact)
        return status ? status : set_aside(path, snapshot, ensemble);
    if (session->config.compare_trials &&
        (status = check_code(path, snapshot, session, fingerprint)))
        return status;
    checkpoint->saved = snapshot->finished.total;
    checkpoint->other_code = !snapshot->version_1 && snapshot->code != session->code;
    if (checkpoint->saved > ensemble->finished.total) {
        ump_log(UMP_LOG_INFO, "resuming from '%s', with %" PRIu64 " trials finished", path,
                checkpoint->saved);
        ump_snapshot_adopt(ensemble, snapshot);
    }
    return UMP_OK;
}

ump_status ump_checkpoint_open(struct ump_checkpoint *checkpoint, const struct ump_session *session,
                               struct ump_fingerprint *fingerprint)
{
    const char *path = session->config.checkpoint;
    struct ump_snapshot snapshot = { 0 };
    struct stat about;

    *checkpoint = (struct ump_checkpoint){ .path = path };
    /* Before a lock file is made beside a device, or a read waits for a pipe. */
    if (!stat(path, &about) && !S_ISREG(about.st_mode))
        return cannot_read(path, "it is not a regular file");

    ump_status status = ump_lock_file_take(&checkpoint->lock, WHAT, path);

    if (status || (status = load(path, &snapshot)) || !snapshot.totals)
        return status;
    status = resume(checkpoint, &snapshot, session, fingerprint);
    ump_snapshot_release(&snapshot);
    return status;
}

ump_status ump_checkpoint_save(struct ump_checkpoint *checkpoint,
                               const struct ump_snapshot *snapshot)
{
    const struct ump_bytes bytes = ump_snapshot_encode(snapshot);
    const ump_status status = bytes.data
                                  ? ump_replace_file(WHAT, checkpoint->path, bytes.data, bytes.size)
                                  : ump_cannot_write(WHAT, checkpoint->path, ENOMEM);

    if (!status)
        checkpoint->saved = snapshot->finished.total;
    free(bytes.data);
    return status;
}

void ump_checkpoint_close(struct ump_checkpoint *checkpoint)
{
    ump_lock_file_release(&checkpoint->lock);
}
