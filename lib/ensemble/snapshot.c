/* Sets of finished trials, and the encoding of snapshots. */
#include "ensemble/snapshot.h"

#include "base/bytes.h"
#include "base/util.h"
#include <stdlib.h>
#include <string.h>

void ump_ranges_release(struct ump_ranges *set)
{
    free(set->items);
    *set = (struct ump_ranges){ 0 };
}

static size_t first_ending_after(const struct ump_ranges *set, uint64_t number)
{
    size_t low = 0, high = set->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (ump_range_end(set->items[middle]) > number)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool ump_ranges_reserve(struct ump_ranges *set)
{
    if (set->count < set->capacity)
        return true;

    size_t capacity = ump_max(8, 2 * set->capacity);
    struct ump_trial_range *items = reallocarray(set->items, capacity, sizeof *items);

    if (!items)
        return false;
    set->items = items;
    set->capacity = capacity;
    return true;
}

static bool insert(struct ump_ranges *set, size_t at, struct ump_trial_range range)
{
    if (!ump_ranges_reserve(set))
        return false;
    memmove(&set->items[at + 1], &set->items[at], (set->count++ - at) * sizeof range);
    set->items[at] = range;
    return true;
}

ump_status ump_ranges_add(struct ump_ranges *set, struct ump_trial_range range)
{
    if (!range.count)
        return UMP_OK;

    struct ump_trial_range *items = set->items;
    size_t next = first_ending_after(set, range.first);
    uint64_t end = ump_range_end(range);

    if (end < range.first || (next < set->count && items[next].first < end))
        return UMP_ERR_INVALID;

    bool joins_previous = next > 0 && ump_range_end(items[next - 1]) == range.first;
    bool joins_next = next < set->count && items[next].first == end;

    if (joins_previous && joins_next) {
        items[next - 1].count += range.count + items[next].count;
        memmove(&items[next], &items[next + 1], (--set->count - next) * sizeof range);
    } else if (joins_previous) {
        items[next - 1].count += range.count;
    } else if (joins_next) {
        items[next] = (struct ump_trial_range){ range.first, range.count + items[next].count };
    } else if (!insert(set, next, range)) {
        return UMP_ERR_NOMEM;
    }
    set->total += range.count;
    return UMP_OK;
}

struct ump_trial_range ump_ranges_gap(const struct ump_ranges *set, uint64_t from, uint64_t end)
{
    size_t next = first_ending_after(set, from);

    if (next < set->count && set->items[next].first <= from)
        from = ump_range_end(set->items[next++]);
    if (next < set->count)
        end = ump_min(end, set->items[next].first);
    return (struct ump_trial_range){ from, from < end ? end - from : 0 };
}

#define LEAST_BYTES (UMP_SNAPSHOT_HEAD_BYTES + UMP_WORD)

static const char magic[UMP_WORD] = { 'U', 'M', 'P', 'O', 'O', 'L', 'C', 'K' };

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

_Static_assert(UMP_SNAPSHOT_HEAD_BYTES == HEAD_WORDS * UMP_WORD, "the head is these words");

/* From version 2 on, the code lies between the parameters and the checksum. */
static size_t code_bytes(const struct ump_snapshot *snapshot)
{
    return snapshot->version_1 ? 0 : UMP_WORD;
}

struct ump_bytes ump_snapshot_encode(const struct ump_snapshot *snapshot)
{
    const struct ump_ranges *finished = &snapshot->finished;
    size_t at = HEAD_WORDS;
    size_t size = LEAST_BYTES + (2 * finished->count + snapshot->words) * UMP_WORD +
                  snapshot->parameters.size + code_bytes(snapshot);
    char *data = malloc(size);

    if (!data)
        return (struct ump_bytes){ NULL, 0 };
    memcpy(data, magic, UMP_WORD);
    ump_put_word(data, VERSION_AND_TRIALS,
                 (snapshot->version_1 ? 1 : UMP_SNAPSHOT_VERSION) |
                     (uint64_t)snapshot->fingerprint.trials << 32);
    ump_put_word(data, SIZE, size);
    ump_put_word(data, FINGERPRINT, snapshot->fingerprint.hash);
    ump_put_word(data, RANGES, finished->count);
    ump_put_word(data, WORDS, snapshot->words);
    ump_put_word(data, PARAMETER_BYTES, snapshot->parameters.size);
    for (size_t i = 0; i < finished->count; i++) {
        ump_put_word(data, at++, finished->items[i].first);
        ump_put_word(data, at++, finished->items[i].count);
    }
    for (size_t i = 0; i < snapshot->words; i++)
        ump_put_word(data, at++, snapshot->totals[i]);
    memcpy(data + at * UMP_WORD, snapshot->parameters.data, snapshot->parameters.size);
    if (!snapshot->version_1)
        ump_put_word(data + size - 2 * UMP_WORD, 0, snapshot->code);
    ump_put_word(data + size - UMP_WORD, 0, ump_hash(data, size - UMP_WORD, 0));
    return (struct ump_bytes){ data, size };
}

static ump_status damaged(const char **why, const char *cause)
{
    *why = cause;
    return UMP_ERR_CORRUPT;
}

ump_status ump_snapshot_check_head(const void *head, uint64_t whole_size, const char **why)
{
    if (memcmp(head, magic, ump_min(whole_size, UMP_WORD)))
        return damaged(why, "it is not an umpool checkpoint, or its start is damaged");
    if (whole_size < LEAST_BYTES || whole_size < ump_get_word(head, SIZE))
        return damaged(why, "it is damaged: its end is missing");
    if (whole_size > ump_get_word(head, SIZE))
        return damaged(why, "it is damaged: it is longer than its header says");
    return UMP_OK;
}

static bool parts_fill(const char *data, size_t size)
{
    size_t available = size - LEAST_BYTES;
    uint64_t ranges = ump_get_word(data, RANGES), words = ump_get_word(data, WORDS);

    return ranges <= available / (2 * UMP_WORD) && words &&
           words <= available / UMP_WORD - 2 * ranges &&
           ump_get_word(data, PARAMETER_BYTES) == available - (2 * ranges + words) * UMP_WORD;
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

    snapshot->fingerprint.trials = (uint32_t)(ump_get_word(data, VERSION_AND_TRIALS) >> 32);
    snapshot->fingerprint.hash = ump_get_word(data, FINGERPRINT);
    for (uint64_t i = 0, end = 0; i < ump_get_word(data, RANGES); i++, at += 2) {
        struct ump_trial_range range = { ump_get_word(data, at), ump_get_word(data, at + 1) };

        if ((i && range.first <= end) || ump_range_end(range) <= range.first)
            return damaged(why, "it is damaged: its finished ranges are out of order");
        if (ump_ranges_add(&snapshot->finished, range))
            return UMP_ERR_NOMEM;
        end = ump_range_end(range);
    }

    snapshot->words = ump_get_word(data, WORDS);
    snapshot->parameters.size = ump_get_word(data, PARAMETER_BYTES);

    const char *parameters = data + (at + snapshot->words) * UMP_WORD;

    if (!are_pairs(parameters, snapshot->parameters.size))
        return damaged(why, "it is damaged: its parameters are not labels and values");
    snapshot->totals = malloc(snapshot->words * UMP_WORD);
    snapshot->parameters.data = malloc(snapshot->parameters.size);
    if (!snapshot->totals || !snapshot->parameters.data)
        return UMP_ERR_NOMEM;
    for (size_t i = 0; i < snapshot->words; i++)
        snapshot->totals[i] = ump_get_word(data, at + i);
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
    if (ump_get_word((const char *)data + size - UMP_WORD, 0) != ump_hash(data, size - UMP_WORD, 0))
        return damaged(why, "it is damaged: its checksum is wrong");

    const uint32_t version = (uint32_t)ump_get_word(data, VERSION_AND_TRIALS);

    if (!version || version > UMP_SNAPSHOT_VERSION) {
        *why = "a later release of umpool wrote it, in a format that this one does not know";
        return UMP_ERR_UNSUPPORTED;
    }
    snapshot->version_1 = version == 1;
    if (size < LEAST_BYTES + code_bytes(snapshot) || !parts_fill(data, size - code_bytes(snapshot)))
        status = damaged(why, "it is damaged: its parts do not add up to its size");
    else
        status = take_parts(data, snapshot, why);
    if (!snapshot->version_1)
        snapshot->code = ump_get_word((const char *)data + size - 2 * UMP_WORD, 0);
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
