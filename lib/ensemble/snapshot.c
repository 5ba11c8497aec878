#include "ensemble/snapshot.h"

#include "platform/hash.h"
#include "platform/util.h"
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define WORD sizeof(uint64_t)
#define LEAST_BYTES (UMP_SNAPSHOT_HEAD_BYTES + WORD)

static const char magic[WORD] = { 'U', 'M', 'P', 'O', 'O', 'L', 'C', 'K' };

/* The file is little-endian words, but for the parameters. */
enum {
    MAGIC,
    VERSION_AND_TRIALS,
    SIZE,
    FINGERPRINT,
    RANGES,
    WORDS,
    PARAMETER_BYTES,
    HEAD_WORDS
};

_Static_assert(UMP_SNAPSHOT_HEAD_BYTES == HEAD_WORDS * WORD, "the head is these words");

static void put(char *data, size_t index, uint64_t value)
{
    value = htole64(value);
    memcpy(data + index * WORD, &value, WORD);
}

static uint64_t get(const char *data, size_t index)
{
    uint64_t value;

    memcpy(&value, data + index * WORD, WORD);
    return le64toh(value);
}

struct ump_bytes ump_snapshot_encode(const struct ump_snapshot *snapshot)
{
    const struct ump_ranges *finished = &snapshot->finished;
    size_t at = HEAD_WORDS;
    size_t size =
        LEAST_BYTES + (2 * finished->count + snapshot->words) * WORD + snapshot->parameters.size;
    char *data = malloc(size);

    if (!data)
        return (struct ump_bytes){ NULL, 0 };
    memcpy(data, magic, WORD);
    put(data, VERSION_AND_TRIALS,
        UMP_SNAPSHOT_VERSION | (uint64_t)snapshot->fingerprint.trials << 32);
    put(data, SIZE, size);
    put(data, FINGERPRINT, snapshot->fingerprint.hash);
    put(data, RANGES, finished->count);
    put(data, WORDS, snapshot->words);
    put(data, PARAMETER_BYTES, snapshot->parameters.size);
    for (size_t i = 0; i < finished->count; i++) {
        put(data, at++, finished->items[i].first);
        put(data, at++, finished->items[i].count);
    }
    for (size_t i = 0; i < snapshot->words; i++)
        put(data, at++, snapshot->totals[i]);
    memcpy(data + at * WORD, snapshot->parameters.data, snapshot->parameters.size);
    put(data + size - WORD, 0, ump_hash(data, size - WORD, 0));
    return (struct ump_bytes){ data, size };
}

static ump_status damaged(const char **why, const char *cause)
{
    *why = cause;
    return UMP_ERR_CORRUPT;
}

ump_status ump_snapshot_check_head(const void *head, uint64_t whole_size, const char **why)
{
    if (memcmp(head, magic, ump_min(whole_size, WORD)))
        return damaged(why, "it is not an umpool checkpoint, or its start is damaged");
    if (whole_size < LEAST_BYTES || whole_size < get(head, SIZE))
        return damaged(why, "it is damaged: its end is missing");
    if (whole_size > get(head, SIZE))
        return damaged(why, "it is damaged: it is longer than its header says");
    return UMP_OK;
}

static bool parts_fill(const char *data, size_t size)
{
    size_t room = size - LEAST_BYTES;
    uint64_t ranges = get(data, RANGES), words = get(data, WORDS);

    return ranges <= room / (2 * WORD) && words && words <= room / WORD - 2 * ranges &&
           get(data, PARAMETER_BYTES) == room - (2 * ranges + words) * WORD;
}

static bool are_pairs(const char *text, size_t size)
{
    size_t strings = 0;

    for (size_t i = 0; i < size; i++)
        strings += !text[i];
    return size && !text[size - 1] && strings % 2 == 0;
}

static ump_status take_parts(const char *data, struct ump_snapshot *snapshot, const char **why)
{
    size_t at = HEAD_WORDS;

    snapshot->fingerprint.trials = (uint32_t)(get(data, VERSION_AND_TRIALS) >> 32);
    snapshot->fingerprint.hash = get(data, FINGERPRINT);
    for (uint64_t i = 0, end = 0; i < get(data, RANGES); i++, at += 2) {
        struct ump_trial_range range = { get(data, at), get(data, at + 1) };

        if ((i && range.first <= end) || ump_range_end(range) <= range.first)
            return damaged(why, "it is damaged: its finished ranges are out of order");
        if (ump_ranges_add(&snapshot->finished, range))
            return UMP_ERR_NOMEM;
        end = ump_range_end(range);
    }

    snapshot->words = get(data, WORDS);
    snapshot->parameters.size = get(data, PARAMETER_BYTES);

    const char *parameters = data + (at + snapshot->words) * WORD;

    if (!are_pairs(parameters, snapshot->parameters.size))
        return damaged(why, "it is damaged: its parameters are not labels and values");
    snapshot->totals = malloc(snapshot->words * WORD);
    snapshot->parameters.data = malloc(snapshot->parameters.size);
    if (!snapshot->totals || !snapshot->parameters.data)
        return UMP_ERR_NOMEM;
    for (size_t i = 0; i < snapshot->words; i++)
        snapshot->totals[i] = get(data, at + i);
    memcpy(snapshot->parameters.data, parameters, snapshot->parameters.size);
    return UMP_OK;
}

ump_status ump_snapshot_decode(const void *data, size_t size, struct ump_snapshot *snapshot,
                               const char **why)
{
    ump_status status = ump_snapshot_check_head(data, size, why);

    *snapshot = (struct ump_snapshot){ 0 };
    if (status)
        return status;
    /* Every version ends with this checksum, so damage is never taken for a later format. */
    if (get((const char *)data + size - WORD, 0) != ump_hash(data, size - WORD, 0))
        return damaged(why, "it is damaged: its checksum is wrong");
    if ((uint32_t)get(data, VERSION_AND_TRIALS) != UMP_SNAPSHOT_VERSION) {
        *why = "a later release of umpool wrote it, in a format that this one does not know";
        return UMP_ERR_UNSUPPORTED;
    }
    if (!parts_fill(data, size))
        return damaged(why, "it is damaged: its parts do not add up to its size");
    status = take_parts(data, snapshot, why);
    if (status)
        ump_snapshot_release(snapshot);
    return status;
}

void ump_snapshot_release(struct ump_snapshot *snapshot)
{
    free(snapshot->parameters.data);
    free(snapshot->totals);
    ump_ranges_release(&snapshot->finished);
    *snapshot = (struct ump_snapshot){ 0 };
}
