/* UMP_FOREACH and the checked list calls, on a pool that launches take away. */
#include "family.h"
#include "tests/algo/edits.h"
#include "tests/support/lists.h"

#define ITEMS 300

/* One list, of refs 1 to ITEMS, in a pool that is away. */
static struct ump_list launched_list(const struct setting *setting, struct family *family)
{
    *family = family_build(setting, 1, ITEMS, false);
    family_add(family, 1);
    return owner_at(family, 1)->items;
}

CASE(a_body_that_frees)
{
    struct family family;
    struct ump_list list = launched_list(setting, &family);
    ump_ref expected = 0;

    UMP_FOREACH (struct item, item, family.items, &list) {
        assert_int_equal(UMP_REF(item), ++expected);
        assert_int_equal(item->value, family.record[expected].value);
        item->next = UMP_NIL;
        assert_ok(ump_free(family.items, UMP_REF(item)));
    }
    assert_int_equal(expected, ITEMS);
    assert_int_equal(count_of(family.items), 0);
}

CASE(a_body_that_launches)
{
    struct family family;
    struct ump_list list = launched_list(setting, &family);
    ump_ref expected = 0;

    UMP_FOREACH (struct item, item, family.items, &list) {
        assert_int_equal(item->value, family.record[++expected].value);
        item->value = family.record[expected].value = (int32_t)expected;
        if (expected % 60 == 0)
            family_add(&family, 10);
    }
    assert_int_equal(expected, ITEMS);
    UMP_FOREACH (const struct item, item, family.items, &list)
        assert_int_equal(item->value, family.record[UMP_REF(item)].value);
}

CASE(break_and_continue)
{
    struct family family;
    struct ump_list list = launched_list(setting, &family);
    unsigned outer_turns = 0, inner_turns = 0;

    UMP_FOREACH (const struct item, outer, family.items, &list) {
        if (UMP_REF(outer) % 2)
            continue;
        if (UMP_REF(outer) > 10)
            break;
        outer_turns++;
        UMP_FOREACH (const struct item, inner, family.items, &list) {
            if (inner == outer)
                break;
            inner_turns++;
        }
    }
    assert_int_equal(outer_turns, 5);
    assert_int_equal(inner_turns, 1 + 3 + 5 + 7 + 9);
}

CASE(list_calls_between_launches)
{
    struct family family = family_build(setting, 1, 5, true);
    struct ump_list list = owner_at(&family, 1)->items;

    family_add(&family, 1);
    assert_ok(ump_list_remove(family.items, &list, 3));
    family_add(&family, 1);
    assert_ok(ump_list_push(family.items, &list, 3));
    family_add(&family, 1);
    assert_int_equal(ump_list_remove_after(family.items, &list, 4), 5);
    family_add(&family, 1);
    assert_list(family.items, list, (const ump_ref[]){ 3, 1, 2, 4 }, 4);
    family_add(&family, 1);
    assert_ok(ump_list_free(family.items, &list));
    assert_true(sum_of(family.items, UMP_FIELD(struct item, value)) == family.record[5].value);
}

static struct ump_pool *open_beads(uint64_t max_nodes)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct bead, next);

    config.max_nodes = max_nodes;
    return pool_open(config, "beads");
}

static void add_beads(struct ump_pool *pool, struct ump_list *list, uint32_t count, uint32_t id)
{
    while (count--) {
        const ump_ref ref = must_alloc(pool);

        UMP_AT(struct bead, pool, ref)->id = id;
        assert_ok(ump_list_append(pool, list, ref));
    }
}

CASE(a_work_queue_grows_under_the_walk)
{
    struct ump_pool *pool = open_beads(0);
    struct ump_list queue = UMP_LIST_INIT;
    unsigned visits = 0, safe_visits = 0;

    add_beads(pool, &queue, 1, 0);
    UMP_FOREACH (struct bead, bead, pool, &queue) {
        visits++;
        add_beads(pool, &queue, bead->id < 9 ? 2 : 0, bead->id + 1);
    }
    assert_int_equal(visits, 1023);

    struct ump_view view;

    UMP_FOREACH_SAFE (struct bead, bead, pool, &queue) {
        safe_visits++;
        assert_ok(ump_list_insert_after(pool, &queue, UMP_REF(bead), must_alloc(pool)));
    }
    assert_ok(ump_host_view(pool, UMP_READ_WRITE, &view));
    UMP_VIEW_FOREACH_SAFE (struct bead, bead, view, &queue) {
        safe_visits++;
        ump_view_insert_after(view, &queue, UMP_REF(bead), must_alloc(pool));
    }
    assert_int_equal(safe_visits, 1023 + 2046);
    UMP_FOREACH_SAFE (struct bead, bead, pool, &queue) {
        safe_visits++;
        assert_ok(ump_free(pool, ump_list_remove_after(pool, &queue, UMP_REF(bead))));
    }
    assert_int_equal(safe_visits, 1023 + 2046 + 1);
    assert_refused(ump_wait(), UMP_ERR_NOT_LIVE, "'beads'", "cannot walk on to");
}

static ump_ref alloc_if_room(struct ump_pool *pool)
{
    return count_of(pool) < stats_of(pool).max_nodes ? must_alloc(pool) : UMP_NIL;
}

#define RELEASE(ref) assert_ok(ump_free(pool, ref))

/* Half of the pools are nearly full, so that a freed slot comes back at once. */
CASE(a_body_that_edits_at_random)
{
    struct ump_pool *pools[] = { open_beads(8), open_beads(1000) };

    for (uint32_t round = 0; round < 200; round++) {
        struct string string = { .seed = (uint32_t)setting->seed + round }, *s = &string;
        struct ump_pool *pool = pools[round % 2];
        struct ump_view view;

        assert_ok(ump_pool_reset(pool));
        add_beads(pool, &s->beads, 1 + round / 4 % 8, 0);
        assert_ok(ump_host_view(pool, UMP_READ_WRITE, &view));
        s->expected = s->beads.head;
        if (round % 4 < 2)
            UMP_FOREACH (struct bead, bead, pool, &s->beads)
                EDIT_AT_RANDOM(UMP_REF(bead), alloc_if_room(pool), RELEASE);
        else
            UMP_VIEW_FOREACH (struct bead, bead, view, &s->beads)
                EDIT_AT_RANDOM(UMP_REF(bead), alloc_if_room(pool), RELEASE);
        require(!s->wrong && !s->expected, "round %u went astray", round);
    }
}

static struct ump_pool *open_strings(struct ump_pool *beads, uint32_t count, uint32_t longest,
                                     uint32_t seed)
{
    struct ump_pool *strings =
        pool_open((struct ump_pool_config)UMP_POOL_CONFIG_UNLINKED(struct string), "strings");

    for (uint32_t i = 0; i < count; i++) {
        struct string *s = UMP_AT(struct string, strings, must_alloc(strings));

        *s = (struct string){ .seed = seed + i };
        add_beads(beads, &s->beads, 1 + i % longest, 0);
    }
    return strings;
}

CASE(a_kernel_that_edits_at_random)
{
    struct ump_pool *beads = open_beads(0);
    struct ump_pool *strings = open_strings(beads, 200, 8, (uint32_t)setting->seed);

    assert_ok(edit_strings(UMP_USES(UMP_UPDATES(strings), UMP_ALLOCATES(beads, 20000)), 0));
    assert_true(sum_of(strings, UMP_FIELD(struct string, visits)) > 800);
    assert_true(sum_of(strings, UMP_FIELD(struct string, wrong)) == 0);
}

CASE(a_slot_that_is_used_again_at_once)
{
    struct ump_pool *beads = open_beads(1), *strings = open_strings(beads, 1, 1, 0);
    struct ump_list list = UMP_AT(struct string, strings, 1)->beads;
    unsigned visits = 0;

    UMP_FOREACH (struct bead, bead, beads, &list) {
        assert_ok(ump_free(beads, ump_list_pop(beads, &list)));
        add_beads(beads, &list, 1, 0);
        if (++visits == 300)
            break;
    }
    assert_int_equal(visits, 300);
    assert_ok(cycle_strings(UMP_USES(UMP_UPDATES(strings), UMP_ALLOCATES(beads, 0)), 300));
    assert_int_equal(UMP_AT(const struct string, strings, 1)->visits, 300);
}

/* Old code often takes a list apart and leaves its head to be forgotten. */
CASE(a_body_that_takes_its_node_without_unlinking)
{
    struct ump_pool *pool = open_beads(0);

    for (uint32_t round = 0; round < 4 * 40; round++) {
        struct ump_list list = UMP_LIST_INIT, other = UMP_LIST_INIT;
        const uint32_t length = 1 + round / 4;
        uint32_t visits = 0;

        add_beads(pool, &other, round % 3 * 50, 0);
        add_beads(pool, &list, length, 1);
        UMP_FOREACH (struct bead, bead, pool, &list) {
            require(bead->id == 1 && ++visits <= length, "round %u went astray", round);
            bead->id = 0;
            if (round % 4 == 3 && visits % 2)
                continue;
            if (round % 4 == 2) {
                assert_ok(ump_free(pool, UMP_REF(bead)));
                add_beads(pool, &other, 1, 0);
            } else {
                assert_ok(
                    (round % 4 ? ump_list_push : ump_list_append)(pool, &other, UMP_REF(bead)));
            }
        }
        assert_int_equal(visits, length);
        assert_ok(ump_pool_reset(pool));
    }
}

CASE_FILE("walks", ALWAYS(a_work_queue_grows_under_the_walk), ALWAYS(a_body_that_edits_at_random),
          ALWAYS(a_kernel_that_edits_at_random), ALWAYS(a_slot_that_is_used_again_at_once),
          ALWAYS(a_body_that_takes_its_node_without_unlinking), ALWAYS(a_body_that_frees),
          ALWAYS(a_body_that_launches), ALWAYS(break_and_continue),
          ALWAYS(list_calls_between_launches))
