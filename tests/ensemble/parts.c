/* The parts of a long run that need no trial: ranges, the format, the bar, places for ranks. */
#include "base/bytes.h"
#include "base/util.h"
#include "cuda/platform.h"
#include "ensemble/scheduler.h"
#include "ensemble/snapshot.h"

#include "tests/support/check.h"
#include "tests/support/random.h"
#include <endian.h>
#include <string.h>

#define NUMBERS 200

static void assert_same_set(const struct ump_ranges *set, const bool *in)
{
    size_t total = 0, runs = 0;

    for (size_t from = 0; from < NUMBERS; from++) {
        struct ump_trial_range gap = ump_ranges_gap(set, from, NUMBERS);
        size_t first = from, count = 0;

        while (first < NUMBERS && in[first])
            first++;
        while (first + count < NUMBERS && !in[first + count])
            count++;
        assert_int_equal(gap.count, count);
        assert_int_equal(gap.first, first);
        total += in[from];
        runs += in[from] && (!from || !in[from - 1]);
    }
    assert_int_equal(set->total, total);
    assert_int_equal(set->count, runs);
}

CASE(ranges_agree_with_an_array_of_flags)
{
    struct ump_ranges set = { 0 };
    bool in[NUMBERS] = { false };
    uint64_t seed = 1;

    while (set.total < NUMBERS) {
        size_t first = random_below(&seed, NUMBERS);
        size_t count = ump_min(random_below(&seed, 6), NUMBERS - first);
        bool overlaps = memchr(in + first, true, count);

        assert_status(ump_ranges_add(&set, (struct ump_trial_range){ first, count }),
                      overlaps ? UMP_ERR_INVALID : UMP_OK);
        if (!overlaps)
            memset(in + first, true, count);
        assert_same_set(&set, in);
    }
    ump_ranges_release(&set);
}

CASE(ranges_reach_the_last_number)
{
    struct ump_ranges set = { 0 };

    assert_status(ump_ranges_add(&set, (struct ump_trial_range){ 1, UINT64_MAX }), UMP_ERR_INVALID);
    assert_ok(ump_ranges_add(&set, (struct ump_trial_range){ 1, UINT64_MAX - 1 }));
    assert_int_equal(ump_ranges_gap(&set, 0, UINT64_MAX).count, 1);
    assert_int_equal(ump_ranges_gap(&set, 1, UINT64_MAX).count, 0);
    assert_int_equal(ump_ranges_gap(&set, 1, 10).count, 0);
    ump_ranges_release(&set);
}

static struct ump_bytes small_snapshot(void)
{
    static char parameters[] = "a\0001";
    struct ump_trial_range ranges[] = { { 0, 2 }, { 5, 0x0102 } };
    uint64_t totals[] = { 0x0104 };

    return ump_snapshot_encode(&(struct ump_snapshot){ { parameters, sizeof parameters },
                                                       { 3, 0xfe },
                                                       { ranges, 2, 2, 0x0104 },
                                                       totals,
                                                       1,
                                                       0xc0de,
                                                       false });
}

CASE(a_snapshot_has_the_documented_bytes)
{
    static const uint8_t expected[][8] = {
        "UMPOOLCK",
        { 2, 0, 0, 0, 3 },
        { 116 },
        { 0xfe },
        { 2 },
        { 1 },
        { 4 },
        { 0 },
        { 2 },
        { 5 },
        { 2, 1 },
        { 4, 1 },
        { 'a', 0, '1', 0, 0xde, 0xc0 },
        { 0 },
    };
    const struct ump_bytes bytes = small_snapshot();

    assert_int_equal(bytes.size, 116);
    assert_memory_equal(bytes.data, expected, 108);
    /* xxHash's published value for no input */
    assert_int_equal(ump_hash(NULL, 0, 0), 0x2d06800538d394c2);
    free(bytes.data);
}

/* Whatever is accepted must encode to the same bytes. */
static ump_status decode(const char *data, size_t size)
{
    char *exact = malloc(ump_max(size, 1)); /* so that a sanitizer sees a read past the end */
    struct ump_snapshot snapshot;
    const char *why = NULL;

    require(exact, "out of memory");

    const ump_status status = ump_snapshot_decode(memcpy(exact, data, size), size, &snapshot, &why);

    free(exact);
    assert_int_equal(status != UMP_OK, why != NULL);
    if (status)
        return status;

    const struct ump_bytes again = ump_snapshot_encode(&snapshot);

    assert_int_equal(again.size, size);
    assert_memory_equal(again.data, data, size);
    free(again.data);
    ump_snapshot_release(&snapshot);
    return UMP_OK;
}

CASE(any_cut_or_flipped_bit_is_damage)
{
    const struct ump_bytes bytes = small_snapshot();
    uint8_t *data = (uint8_t *)bytes.data;

    for (size_t bit = 0; bit < 8 * bytes.size; bit++) {
        assert_status(decode(bytes.data, bit / 8), UMP_ERR_CORRUPT);
        data[bit / 8] ^= 1 << bit % 8;
        assert_status(decode(bytes.data, bytes.size), UMP_ERR_CORRUPT);
        data[bit / 8] ^= 1 << bit % 8;
    }
    assert_ok(decode(bytes.data, bytes.size));
    free(bytes.data);
}

static ump_status decode_with_word(size_t index, uint64_t value)
{
    const struct ump_bytes bytes = small_snapshot();

    memcpy(bytes.data + 8 * index, &(uint64_t){ htole64(value) }, 8);
    memcpy(bytes.data + bytes.size - 8,
           &(uint64_t){ htole64(ump_hash(bytes.data, bytes.size - 8, 0)) }, 8);

    const ump_status status = decode(bytes.data, bytes.size);

    free(bytes.data);
    return status;
}

CASE(a_right_checksum_does_not_excuse_nonsense)
{
    assert_status(decode_with_word(1, 3), UMP_ERR_UNSUPPORTED);
    /* The sizes, some of which wrap to the right one when they are multiplied. */
    for (size_t index = 4; index < 7; index++) {
        const uint64_t right = (uint64_t[]){ 2, 1, 4 }[index - 4];

        assert_ok(decode_with_word(index, right));
        assert_status(decode_with_word(index, 0), UMP_ERR_CORRUPT);
        for (int bit = 0; bit < 64; bit++)
            assert_status(decode_with_word(index, right + ((uint64_t)1 << bit)), UMP_ERR_CORRUPT);
    }
    /* The second range overlaps, touches, is empty and wraps. */
    assert_status(decode_with_word(9, 1), UMP_ERR_CORRUPT);
    assert_status(decode_with_word(9, 2), UMP_ERR_CORRUPT);
    assert_ok(decode_with_word(9, 3));
    assert_status(decode_with_word(10, 0), UMP_ERR_CORRUPT);
    assert_status(decode_with_word(10, UINT64_MAX), UMP_ERR_CORRUPT);
    /* A label with no value, and a value with no end. */
    assert_status(decode_with_word(12, 0x00616161), UMP_ERR_CORRUPT);
    assert_status(decode_with_word(12, 0x61000061), UMP_ERR_CORRUPT);
}

CASE(the_bar_gives_share_rate_and_time_left)
{
    static const struct {
        uint64_t done, total;
        double rate;
        int columns;
        const char *text;
    } rows[] = {
        { 0, 1000, 0, 66, "[..........] 0.0% of 1k trials" },
        { 500000000000, 1000000000000, 8.82e9, 66,
          "[#####.....] 50.0% of 1T trials, 8.82G/s, 0:57 left" },
        { UINT64_MAX - 1, UINT64_MAX, 1, 66, "[#########.] 99.9% of 18.4E trials, 1/s, 0:01 left" },
        { 7, 7, 999.6, 66, "[##########] 100.0% of 7 trials, 1k/s, 0:00 left" },
        { 0, 3725, 1, 60, "0.0% of 3.73k trials, 1/s, 1:02:05 left" },
        { 0, 432000, 0.5, 60, "0.0% of 432k trials, 0.5/s, 10 days left" },
        { 1, 3, 1, 10, "33.3% of " },
        { 1, 3, 1, 1, "" },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(
            ump_bar_line(rows[i].done, rows[i].total, rows[i].rate, rows[i].columns).text,
            rows[i].text);
    for (int columns = 1; columns < 300; columns++)
        assert_in_range(strlen(ump_bar_line(1, UINT64_MAX, 1e-9, columns).text), 0, columns - 1);
}

CASE(ranks_take_near_gpus_and_leave_none_idle)
{
    /* Each letter is a GPU that the process sees, and a capital is a near one. */
    static const struct {
        const char *sees[5], *takes;
    } rows[] = {
        { { "aB" }, "b" },
        { { "aB", "Ab" }, "ba" },
        { { "Ab", "Ab" }, "ab" },
        { { "Ab", "Ab", "aB", "aB" }, "aabb" },
        { { "Ab", "Ab", "Ab", "aB" }, "aabb" },
        { { "ABcd", "abCD", "ABcd", "abCD" }, "acbd" },
        { { "A", "", "A" }, "a-a" },
        { { "BA", "BA", "AB", "c" }, "baac" },
        { { "" }, "-" },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct ump_visible_gpus outlooks[4] = { 0 };
        int count = (int)strlen(rows[i].takes), cards[4];
        char took[5] = "";

        for (int rank = 0; rank < count; rank++)
            for (const char *card = rows[i].sees[rank]; *card; card++)
                outlooks[rank].gpus[outlooks[rank].count++] =
                    (struct ump_visible_gpu){ { (char)(*card | ' ') }, *card < 'a' };
        ump_place_processes(outlooks, count, cards);
        for (int rank = 0; rank < count; rank++)
            took[rank] = *(cards[rank] < 0 ? "-" : outlooks[rank].gpus[cards[rank]].pci_bus_id);
        assert_string_equal(took, rows[i].takes);
    }
}

CASE_FILE("parts", ALWAYS(ranges_agree_with_an_array_of_flags),
          ALWAYS(ranges_reach_the_last_number), ALWAYS(a_snapshot_has_the_documented_bytes),
          ALWAYS(any_cut_or_flipped_bit_is_damage),
          ALWAYS(a_right_checksum_does_not_excuse_nonsense),
          ALWAYS(the_bar_gives_share_rate_and_time_left),
          ALWAYS(ranks_take_near_gpus_and_leave_none_idle))

int main(int argc, char **argv)
{
    return run_suite(NULL, argc, argv);
}
