#include "sample.h"

#include <string.h>

#define TOWNS 40
#define MARK 0x5a5a5a5au

void sample_open(struct sample *sample)
{
    struct ump_pool_config towns = UMP_POOL_CONFIG(struct town, next);

    towns.back_link = offsetof(struct town, previous);
    memset(sample, MARK & 0xff, sizeof *sample);
    sample->towns = pool_open(towns, NULL);
    sample->roads = pool_open((struct ump_pool_config)UMP_POOL_CONFIG(struct road, next), NULL);
    sample->spare = pool_open((struct ump_pool_config)UMP_POOL_CONFIG_UNLINKED(char[3]), NULL);

    const struct ump_item items[SAMPLE_ITEMS] = {
        UMP_ITEM_POOL("towns", sample->towns),
        UMP_ITEM_POOL("roads", sample->roads),
        UMP_ITEM_POOL("spare", sample->spare),
        UMP_ITEM_LISTS("regions", sample->towns, sample->regions, 3),
        UMP_ITEM_REFS("capitals", sample->towns, sample->capitals, 2),
        UMP_ITEM_DATA("step", &sample->step, sizeof sample->step),
        UMP_ITEM_DATA("nothing", NULL, 0),
    };

    memcpy(sample->items, items, sizeof items);
}

/* Region 0 has the towns up to 10 in order, and region 2 the rest backwards. Every seventh is gone.
 * Each of the first three has two roads. */
void sample_fill(struct sample *sample)
{
    assert_ok(UMP_ADD_LIST(sample->towns, struct town, roads, sample->roads));
    assert_ok(UMP_ADD_LINK(sample->roads, struct road, to, sample->towns));
    memset(sample->regions, 0, sizeof sample->regions);
    for (ump_ref ref = 1; ref <= TOWNS; ref++) {
        assert_int_equal(must_alloc(sample->towns), ref);

        struct town *town = UMP_AT(struct town, sample->towns, ref);

        *town = (struct town){ .people = (uint64_t)ref << 32 | 1000 };
        if (ref % 7)
            assert_ok(ref <= 10 ? ump_list_append(sample->towns, &sample->regions[0], ref)
                                : ump_list_push(sample->towns, &sample->regions[2], ref));
        for (uint32_t i = 0; ref <= 3 && i < 2; i++) {
            const ump_ref road = must_alloc(sample->roads);

            *UMP_AT(struct road, sample->roads, road) = (struct road){ 0, 30 + ref, 100 * road };
            assert_ok(ump_list_append(sample->roads, &town->roads, road));
        }
    }
    for (ump_ref ref = 7; ref <= TOWNS; ref += 7)
        assert_ok(ump_free(sample->towns, ref));
    sample->capitals[0] = 33;
    sample->capitals[1] = UMP_NIL;
    sample->step = 123456789012;
}

static void assert_same_nodes(struct ump_pool *pool, struct ump_pool *expected, size_t size)
{
    assert_int_equal(count_of(pool), count_of(expected));
    for (ump_ref ref = 1; ref <= TOWNS; ref++) {
        assert_int_equal(ump_is_live(pool, ref), ump_is_live(expected, ref));
        if (ump_is_live(pool, ref))
            assert_memory_equal(UMP_AT(const char, pool, ref), UMP_AT(const char, expected, ref),
                                size);
    }
}

void sample_assert_filled(struct sample *sample)
{
    struct sample expected;

    sample_open(&expected);
    sample_fill(&expected);
    assert_same_nodes(sample->towns, expected.towns, sizeof(struct town));
    assert_same_nodes(sample->roads, expected.roads, sizeof(struct road));
    assert_int_equal(count_of(sample->spare), 0);
    assert_memory_equal(sample->regions, expected.regions, sizeof expected.regions);
    assert_memory_equal(sample->capitals, expected.capitals, sizeof expected.capitals);
    assert_int_equal(sample->step, expected.step);
    assert_ok(pool_close(expected.towns));
    assert_ok(pool_close(expected.roads));
    assert_ok(pool_close(expected.spare));
}

void sample_assert_untouched(struct sample *sample)
{
    assert_int_equal(count_of(sample->towns) + count_of(sample->roads) + count_of(sample->spare),
                     0);
    assert_int_equal(sample->regions[0].head, MARK);
    assert_int_equal(sample->capitals[0], MARK);
    assert_int_equal((uint32_t)sample->step, MARK);
}
