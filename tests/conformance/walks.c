/* UMP_FOREACH and the checked list calls, on a pool that launches take away. */
#include "family.h"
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

CASE_FILE("walks", ALWAYS(a_body_that_frees), ALWAYS(a_body_that_launches),
          ALWAYS(break_and_continue), ALWAYS(list_calls_between_launches))
