/* A bad file or a bad call is refused with the cause, and changes nothing. */
#include "suite.h"

#include "base/bytes.h"
#include "tools/census.h"
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sample saved, empty;
static char bytes[4096];
static size_t size;

static void begin(void)
{
    sample_open(&saved);
    sample_fill(&saved);
    assert_ok(ump_save(PATH, saved.items, SAMPLE_ITEMS));
    size = get_file(PATH, bytes, sizeof bytes);
    sample_open(&empty);
}

/* A file that is truncated in place costs a wait for the disk on ext4. */
static void replace_file(const char *data, size_t count)
{
    assert_int_equal(unlink(PATH), 0);
    put_file(PATH, data, count);
}

static void assert_load_refused(const char *path, ump_status status, const char *cause)
{
    assert_refused(ump_load(path, empty.items, SAMPLE_ITEMS), status, path, cause);
    sample_assert_untouched(&empty);
}

static void assert_it_still_loads(void)
{
    assert_ok(ump_load(PATH, empty.items, SAMPLE_ITEMS));
    sample_assert_filled(&empty);
}

CASE(every_truncation_is_refused)
{
    begin();
    for (size_t kept = 0; kept < size; kept++) {
        replace_file(bytes, kept);
        assert_load_refused(PATH, UMP_ERR_CORRUPT, kept ? "truncated" : "empty");
    }
    replace_file(bytes, size + 1);
    assert_load_refused(PATH, UMP_ERR_CORRUPT, "longer than");
}

CASE(every_flipped_byte_is_refused)
{
    begin();
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)bytes)[i] ^= 1u << i % 8;
        replace_file(bytes, size);
        assert_load_refused(PATH, UMP_ERR_CORRUPT,
                            i < UMP_WORD ? "not a file of pools" : "checksum");
        ((uint8_t *)bytes)[i] ^= 1u << i % 8;
    }
    replace_file(bytes, size);
    assert_it_still_loads();
}

/* Sets a word of the header or the table, and makes their checksums right again. */
static void forge(char *copy, size_t word, uint64_t value)
{
    memcpy(copy, bytes, size);
    ump_put_word(copy, word, value);
    ump_put_word(copy, UMP_HEAD_TABLE_CHECKSUM,
                 ump_hash(copy + UMP_HEAD_BYTES, ump_get_word(bytes, UMP_HEAD_TABLE_BYTES), 0));
    ump_put_word(copy, UMP_HEAD_CHECKSUM, ump_hash(copy, UMP_HEAD_BYTES - UMP_WORD, 0));
    replace_file(copy, size);
}

CASE(a_later_version_is_named)
{
    char copy[sizeof bytes];

    begin();
    forge(copy, UMP_HEAD_VERSION, 2);
    assert_load_refused(PATH, UMP_ERR_UNSUPPORTED, "version 2, from a later release");
}

static ump_status inspect(const char *data)
{
    struct ump_archive archive;
    struct census census = { 0 };
    ump_status status = ump_archive_open_memory(&archive, data, size);

    if (!status)
        status = census_take(&census, &archive);
    assert_int_equal(status != UMP_OK, *archive.why != '\0');
    census_release(&census);
    ump_archive_close(&archive);
    return status;
}

static void check_forgery(size_t word, uint64_t value)
{
    char copy[sizeof bytes];

    forge(copy, word, value);

    const ump_status inspected = inspect(copy), loaded = ump_load(PATH, empty.items, SAMPLE_ITEMS);

    /* A count that the file cannot back is refused before anything is allocated for it. */
    require(inspected != UMP_ERR_NOMEM && loaded != UMP_ERR_NOMEM && (loaded || !inspected),
            "word %zu as %#zx: statuses %d and %d", word, (size_t)value, inspected, loaded);
    assert_int_equal(claim_errors(), loaded != UMP_OK);
    if (loaded) {
        sample_assert_untouched(&empty);
        return;
    }
    sample_assert_filled(&empty);
    assert_ok(pool_close(empty.towns));
    assert_ok(pool_close(empty.roads));
    assert_ok(pool_close(empty.spare));
    sample_open(&empty);
}

CASE(forged_words_are_refused_or_harmless)
{
    begin();
    for (size_t word = 1;
         word < UMP_HEAD_WORDS + ump_get_word(bytes, UMP_HEAD_TABLE_BYTES) / UMP_WORD; word++) {
        const uint64_t was = ump_get_word(bytes, word);
        const uint64_t values[] = { 0,
                                    1,
                                    4,
                                    was - 1,
                                    was + 1,
                                    was + 4,
                                    was + (1ull << 32),
                                    was + (1ull << 61),
                                    UINT32_MAX - 3,
                                    UINT32_MAX,
                                    1ull << 46,
                                    UINT64_MAX };

        for (size_t i = 0; i < COUNT_OF(values); i++)
            check_forgery(word, values[i]);
    }
}

CASE(other_files_are_refused)
{
    begin();
    put_file("text", "x,y\n1,2\n", 8);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_load_refused("text", UMP_ERR_CORRUPT, "not a file of pools");
    assert_load_refused("absent", UMP_ERR_IO, "no such file");
    assert_load_refused("pipe", UMP_ERR_IO, "not a regular file");
    assert_load_refused(".", UMP_ERR_IO, "not a regular file");
}

static void assert_mismatch(struct ump_item item, ump_status status, const char *cause)
{
    const struct ump_item items[] = { item, empty.items[0], UMP_ITEM_POOL("spare", empty.spare) };

    assert_refused(ump_load(PATH, items, COUNT_OF(items)), status, PATH, cause);
    sample_assert_untouched(&empty);
}

static struct ump_item roads_with(size_t node_size, size_t link, size_t back_link, size_t most)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct road, next);

    config.node_size = node_size;
    config.link = link;
    config.back_link = back_link;
    config.max_nodes = most;
    return (struct ump_item)UMP_ITEM_POOL("roads", pool_open(config, NULL));
}

CASE(mismatches_are_named)
{
    const ump_status bad = UMP_ERR_MISMATCH;

    begin();
    assert_mismatch((struct ump_item)UMP_ITEM_DATA("Step", bytes, 8), bad, "no item 'Step'");
    assert_mismatch((struct ump_item)UMP_ITEM_DATA("step", bytes, 4), bad,
                    "'step' has 8 bytes in the file, but 4 here");
    assert_mismatch((struct ump_item)UMP_ITEM_DATA("roads", bytes, 6), bad,
                    "is pool in the file, but data here");
    assert_mismatch((struct ump_item)UMP_ITEM_LIST("regions", empty.towns, empty.regions), bad,
                    "3 lists in the file, but 1 here");
    assert_mismatch((struct ump_item)UMP_ITEM_REFS("capitals", empty.spare, empty.capitals, 2), bad,
                    "leads into 'towns' in the file");
    assert_mismatch(roads_with(16, 0, UMP_NO_LINK, 0), bad, "12 bytes in the file, but 16 here");
    assert_mismatch(roads_with(12, 8, UMP_NO_LINK, 0), bad,
                    "link of 'roads' is at offset 0 in the file, but at offset 8 here");
    assert_mismatch(roads_with(12, 0, 8, 0), bad, "back link of 'roads' is absent in the file");
    assert_mismatch(roads_with(12, 0, UMP_NO_LINK, 5), UMP_ERR_FULL, "refs up to 6");
    assert_ok(UMP_ADD_LINK(empty.roads, struct road, to, empty.roads));
    assert_mismatch(empty.items[1], bad, "at offset 4 is declared otherwise");
}

CASE(a_pool_with_nodes_is_left_alone)
{
    begin();
    assert_refused(ump_load(PATH, saved.items, SAMPLE_ITEMS), UMP_ERR_INVALID, "'roads'",
                   "ump_pool_reset");
    sample_assert_filled(&saved);
    assert_ok(ump_pool_reset(saved.towns));
    assert_ok(ump_pool_reset(saved.roads));
    assert_ok(ump_load(PATH, saved.items, SAMPLE_ITEMS));
    sample_assert_filled(&saved);
}

CASE(bad_items_are_refused)
{
    char long_name[257] = "";

    begin();
    memset(long_name, 'n', 256);

    const struct {
        struct ump_item item;
        const char *cause;
    } bad[] = {
        { UMP_ITEM_DATA(NULL, bytes, 1), "item 1 needs a name" },
        { UMP_ITEM_DATA("", bytes, 1), "item 1 needs a name" },
        { UMP_ITEM_DATA("a\nb", bytes, 1), "item 1 needs a name" },
        { UMP_ITEM_DATA(long_name, bytes, 1), "item 1 needs a name" },
        { UMP_ITEM_DATA("towns", bytes, 1), "two items are named 'towns'" },
        { UMP_ITEM_DATA("x", NULL, 1), "address of item 'x' is NULL" },
        { UMP_ITEM_POOL("x", NULL), "pool of item 'x' is NULL" },
        { UMP_ITEM_POOL("x", empty.towns), "the same pool" },
        { UMP_ITEM_LIST("x", empty.roads, empty.regions), "not among the items" },
        { UMP_ITEM_LISTS("x", empty.towns, empty.regions, -1), "overflows" },
        { { .name = "x" }, "no known kind" },
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const struct ump_item items[] = { empty.items[0], bad[i].item };

        assert_refused(ump_save(PATH, items, 2), UMP_ERR_INVALID, "ump_save", bad[i].cause);
        assert_refused(ump_load(PATH, items, 2), UMP_ERR_INVALID, "ump_load", bad[i].cause);
    }
    assert_refused(ump_save(PATH, saved.items, 0), UMP_ERR_INVALID, "ump_save", "no items");
    assert_refused(ump_save(NULL, saved.items, 1), UMP_ERR_INVALID, "ump_save", "NULL");
    assert_refused(ump_load(PATH, NULL, 1), UMP_ERR_INVALID, "ump_load", "NULL");
    assert_it_still_loads();
}

CASE(a_failed_save_keeps_the_old_file)
{
    struct rlimit limit;

    begin();
    saved.step++;
    assert_refused(ump_save("no/" PATH, saved.items, SAMPLE_ITEMS), UMP_ERR_IO, "no/" PATH,
                   "folder does not exist");
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    for (size_t room = 0; room < size; room += 97) {
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, limit.rlim_max }), 0);

        const ump_status status = ump_save(PATH, saved.items, SAMPLE_ITEMS);

        assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
        assert_refused(status, UMP_ERR_IO, PATH, "limit on file size");
    }
    assert_int_equal(count_files(), 1);
    assert_it_still_loads();
}

CASE_FILE("refusals", ALWAYS(every_truncation_is_refused), ALWAYS(every_flipped_byte_is_refused),
          ALWAYS(a_later_version_is_named), ALWAYS(forged_words_are_refused_or_harmless),
          ALWAYS(other_files_are_refused), ALWAYS(mismatches_are_named),
          ALWAYS(a_pool_with_nodes_is_left_alone), ALWAYS(bad_items_are_refused),
          ALWAYS(a_failed_save_keeps_the_old_file))
