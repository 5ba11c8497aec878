/* What is saved comes back. */
#include "suite.h"

#include "tests/support/random.h"
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static char version_1[PATH_MAX];

CASE(version_1_loads)
{
    struct sample sample;

    sample_open(&sample);
    assert_ok(ump_load(version_1, sample.items, SAMPLE_ITEMS));
    sample_assert_filled(&sample);
}

CASE(the_format_is_still_version_1)
{
    char written[4096], kept[4096];
    struct sample sample;

    sample_open(&sample);
    sample_fill(&sample);
    assert_ok(ump_save(PATH, sample.items, SAMPLE_ITEMS));

    const size_t bytes = get_file(PATH, written, sizeof written);

    assert_int_equal(bytes, get_file(version_1, kept, sizeof kept));
    assert_memory_equal(written, kept, bytes);
}

CASE(loaded_pools_fill_their_holes_and_keep_their_links)
{
    struct sample sample;
    ump_ref refs[5];

    sample_open(&sample);
    assert_ok(ump_load(version_1, sample.items, SAMPLE_ITEMS));
    assert_ok(ump_alloc_many(sample.towns, 5, refs));
    for (ump_ref i = 0; i < 5; i++) {
        assert_int_equal(refs[i], 7 * (i + 1));
        assert_ok(ump_free(sample.towns, refs[i]));
    }

    struct ump_moves *moves;

    assert_ok(ump_pool_compact(sample.towns, &moves));
    ump_moves_destroy(moves);
    assert_int_equal(UMP_AT(const struct road, sample.roads, 1)->to, 31 - 4);
}

CASE(some_items_load_alone)
{
    struct sample sample;

    sample_open(&sample);

    const struct ump_item items[] = { UMP_ITEM_DATA("step", &sample.step, sizeof sample.step),
                                      UMP_ITEM_POOL("roads", sample.roads) };

    assert_ok(ump_load(version_1, items, COUNT_OF(items)));
    assert_int_equal(sample.step, 123456789012);
    assert_int_equal(count_of(sample.roads), 6);
    assert_int_equal(count_of(sample.towns), 0);
}

static bool is_kept(ump_ref ref, uint32_t one_in)
{
    return ref == 1 || (one_in && random_hash(ref) % one_in == 0);
}

/* Free slots are left out of the file. */
static void check_round_trip(size_t size, uint32_t slots, uint32_t one_in)
{
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(char);
    struct stat about;

    config.node_size = size;
    config.max_nodes = slots;

    struct ump_pool *pool = pool_open(config, NULL), *copy = pool_open(config, NULL);

    for (uint32_t i = 0; i < slots; i++) {
        const ump_ref ref = must_alloc(pool);

        for (size_t byte = 0; byte < size; byte++)
            UMP_AT(uint8_t, pool, ref)[byte] = (uint8_t)random_hash(ref * size + byte);
    }
    for (ump_ref ref = 1; ref <= slots; ref++)
        assert_ok(ump_free(pool, is_kept(ref, one_in) ? UMP_NIL : ref));
    assert_ok(ump_save(PATH, &(struct ump_item)UMP_ITEM_POOL("p", pool), 1));
    assert_ok(ump_load(PATH, &(struct ump_item)UMP_ITEM_POOL("p", copy), 1));
    for (ump_ref ref = 1; ref <= slots; ref++) {
        assert_int_equal(ump_is_live(copy, ref), is_kept(ref, one_in));
        if (is_kept(ref, one_in))
            assert_memory_equal(UMP_AT(const char, copy, ref), UMP_AT(const char, pool, ref), size);
    }
    assert_int_equal(stat(PATH, &about), 0);
    assert_in_range(about.st_size - count_of(pool) * size, 0, slots / 8 + 200);
    assert_ok(pool_close(pool));
    assert_ok(pool_close(copy));
}

CASE(nodes_of_any_size_cross_blocks)
{
    static const uint32_t shapes[][2] = { { 1, 31 },    { 1, 32 },     { 7, 90000 },
                                          { 64, 4096 }, { 64, 12289 }, { 300001, 5 } };
    static const uint32_t one_in[] = { 0, 1, 2, 100 };

    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (size_t j = 0; j < COUNT_OF(one_in); j++)
            check_round_trip(shapes[i][0], shapes[i][1], one_in[j]);
}

CASE(it_works_with_checks_on)
{
    struct sample sample, copy;

    set_option("UMPOOL_CHECK", "1");
    sample_open(&sample);
    sample_fill(&sample);

    struct town *town = UMP_AT(struct town, sample.towns, 1);

    assert_ok(ump_save(PATH, sample.items, SAMPLE_ITEMS));
    town->people++;
    sample_open(&copy);
    assert_ok(ump_load(PATH, copy.items, SAMPLE_ITEMS));
    sample_assert_filled(&copy);
}

CASE(an_item_keeps_its_layout)
{
    assert_int_equal(sizeof(struct ump_item), 40);
    assert_int_equal(offsetof(struct ump_item, kind), 8);
    assert_int_equal(offsetof(struct ump_item, pool), 16);
    assert_int_equal(offsetof(struct ump_item, data), 24);
    assert_int_equal(offsetof(struct ump_item, count), 32);
}

static int begin(void **state)
{
    fixture_begin("host");
    set_option("UMPOOL_RESERVE", "16M");
    return enter_new_folder(state);
}

static int end(void **state)
{
    const size_t errors = claim_errors();

    return fixture_abandon(state) | remove_folder(state) | (errors != 0);
}

CASE_FILE("files", ALWAYS(version_1_loads), ALWAYS(the_format_is_still_version_1),
          ALWAYS(loaded_pools_fill_their_holes_and_keep_their_links), ALWAYS(some_items_load_alone),
          ALWAYS(nodes_of_any_size_cross_blocks), ALWAYS(it_works_with_checks_on),
          ALWAYS(an_item_keeps_its_layout))

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = begin, .tear_down = end };
    const char *sources = getenv("top_srcdir");

    if (!sources) {
        fputs("Run this through make check, or set top_srcdir to an absolute path.\n", stderr);
        return 1;
    }
    snprintf(version_1, sizeof version_1, "%s/tests/save/version-1.pools", sources);
    return run_suite(&suite, argc, argv);
}
