/* The input is a checkpoint of the dice. It is decoded as it is, then sealed and resumed from. */
#include "tests/support/fuzz/target.h"

#include "base/bytes.h"
#include "ensemble/snapshot.h"
#include "tests/ensemble/dice.h"
#include <stdlib.h>
#include <string.h>

#define SIZE_WORD 2

/* Mends the size and the checksum, which would stop nearly every mutation at the door. */
static void seal(char *data, size_t size)
{
    if (size < UMP_SNAPSHOT_HEAD_BYTES + UMP_WORD)
        return;
    ump_put_word(data, SIZE_WORD, size);
    ump_put_word(data + size - UMP_WORD, 0, ump_hash(data, size - UMP_WORD, 0));
}

static void decode_and_encode(const uint8_t *data, size_t size)
{
    struct ump_snapshot snapshot;
    const char *why = "";

    if (ump_snapshot_decode(data, size, &snapshot, &why)) {
        insist_on_plain(why);
        return;
    }

    const struct ump_bytes again = ump_snapshot_encode(&snapshot);

    insist(again.size == size && !memcmp(again.data, data, size));
    free(again.data);
    ump_snapshot_release(&snapshot);
}

static void read_results(const struct ump_ensemble *ensemble)
{
    FILE *sink = fopen("/dev/null", "w");

    insist(sink && count_finished(ensemble) == DICE_TRIALS);
    for (enum ump_format format = UMP_FORMAT_TABLE; format <= UMP_FORMAT_JSON; format++)
        insist(ump_ensemble_write(ensemble, format, sink) == UMP_OK);
    fclose(sink);
    for (uint32_t i = 0; i < dice_config().tally_count; i++) {
        struct ump_tally tally;

        insist(ump_ensemble_tally(ensemble, i, &tally) == UMP_OK);
        for (uint32_t bin = 0; bin < tally.bins; bin++)
            insist(!__builtin_sub_overflow(tally.count, tally.counts[bin], &tally.count));
        insist(tally.below <= tally.count && tally.count - tally.below == tally.above);
    }
}

static void resume(const uint8_t *data, size_t size)
{
    struct ump_ensemble *ensemble = make_dice(dice_config(), DICE_CAST);
    struct ump_run_config run = UMP_RUN_CONFIG;

    run.checkpoint = scratch_file(data, size);
    run.code = "dice"; /* so that an input stays valid when the fuzzer is rebuilt */
    run.bar = run.catch_signals = false;
    hear_messages();

    const ump_status status = ump_ensemble_run_with(ensemble, &run);

    insist(hear_messages() == (status != UMP_OK));
    if (status == UMP_OK || status == UMP_ERR_FULL ||
        (status == UMP_ERR_INVALID && strstr(ump_last_message(), "leaves out"))) {
        read_results(ensemble);
    } else if (status == UMP_ERR_INVALID) {
        insist(strstr(ump_last_message(), "more than 2^64 values"));
    } else {
        insist(status == UMP_ERR_CORRUPT || status == UMP_ERR_MISMATCH ||
               status == UMP_ERR_UNSUPPORTED);
        insist(count_finished(ensemble) == 0 && scratch_file_holds(data, size));
    }
    ump_ensemble_destroy(ensemble);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *sealed = malloc(size ? size : 1);

    insist(sealed);
    memcpy(sealed, data, size);
    seal((char *)sealed, size);
    decode_and_encode(data, size);
    decode_and_encode(sealed, size);
    resume(sealed, size);
    free(sealed);
    return 0;
}
