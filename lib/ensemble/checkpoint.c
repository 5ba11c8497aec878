#include "ensemble/checkpoint.h"

#include "ensemble/totals.h"
#include "platform/draft.h"
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define WHAT "checkpoint"

_Static_assert(UMP_TOTAL_HEAD_ == 20 && UMP_TALLY_BINS_ == 13,
               "checkpoints hold these words: a new layout needs a new version of the format");

#define refuse(status, path, format, ...) \
    ump_fail(status, "cannot resume from the " WHAT " '%s': " format, path, __VA_ARGS__)

struct ump_snapshot ump_snapshot_of(const struct ump_ensemble *ensemble,
                                    struct ump_bytes parameters, struct ump_fingerprint fingerprint)
{
    return (struct ump_snapshot){ parameters, fingerprint, ensemble->finished, ensemble->totals,
                                  ensemble->batch.words };
}

bool ump_snapshot_fits(const struct ump_snapshot *snapshot, const struct ump_ensemble *ensemble)
{
    const struct ump_ranges *finished = &snapshot->finished;
    const uint64_t end = finished->count ? ump_range_end(finished->items[finished->count - 1]) : 0;

    return snapshot->words == ensemble->batch.words && end <= ensemble->config.trials &&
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

static ump_status check(const char *path, const struct ump_snapshot *snapshot,
                        const struct ump_ensemble *ensemble, struct ump_bytes parameters,
                        struct ump_fingerprint *fingerprint)
{
    const struct ump_difference difference =
        ump_parameters_compare(snapshot->parameters, parameters);

    if (*difference.text)
        return refuse(UMP_ERR_MISMATCH, path, "it is from another run: %s", difference.text);
    if (!ump_snapshot_fits(snapshot, ensemble))
        return refuse(UMP_ERR_CORRUPT, path, "%s",
                      "it is damaged: its counts do not agree with its parameters");
    if (!fingerprint || !snapshot->fingerprint.trials)
        return UMP_OK;
    *fingerprint = snapshot->fingerprint;

    const ump_status status = ump_fingerprint_take(ensemble, fingerprint);

    if (status || fingerprint->hash == snapshot->fingerprint.hash)
        return status;
    return refuse(UMP_ERR_MISMATCH, path,
                  "it is from another version of the trial: trials 0 to %u now record other values "
                  "(if only rounding has changed, turn compare_trials off)",
                  fingerprint->trials - 1);
}

ump_status ump_checkpoint_open(struct ump_checkpoint *checkpoint, const char *path,
                               struct ump_ensemble *ensemble, struct ump_bytes parameters,
                               struct ump_fingerprint *fingerprint)
{
    struct ump_snapshot snapshot = { 0 };
    struct stat about;

    *checkpoint = (struct ump_checkpoint){ .path = path };
    /* Before a lock file is made beside a device, or a read waits for a pipe. */
    if (!stat(path, &about) && !S_ISREG(about.st_mode))
        return cannot_read(path, "it is not a regular file");

    ump_status status = ump_claim_take(&checkpoint->claim, WHAT, path);

    if (status || (status = load(path, &snapshot)) || !snapshot.totals)
        return status;
    status = check(path, &snapshot, ensemble, parameters, fingerprint);
    checkpoint->saved = status ? 0 : snapshot.finished.total;
    if (checkpoint->saved > ensemble->finished.total) {
        ump_log(UMP_LOG_INFO, "resuming from '%s', with %" PRIu64 " trials finished", path,
                checkpoint->saved);
        ump_snapshot_adopt(ensemble, &snapshot);
    }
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
    ump_claim_release(&checkpoint->claim);
}
