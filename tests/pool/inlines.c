/* The small inline calls, on the host. Other tests reach them only through larger ones. */
#include "api.h"

#include <string.h>
#include <umpool/queue.h>
#include <umpool/random.h>

CASE(atomics_give_the_old_value)
{
    uint32_t word;

    ump_atomic_store_u32(&word, 0xc);
    assert_int_equal(ump_atomic_or_u32(&word, 0x6), 0xc);
    assert_int_equal(ump_atomic_and_u32(&word, 0x7), 0xe);
    assert_int_equal(ump_atomic_min_u32(&word, UINT32_MAX), 0x6);
    assert_int_equal(ump_atomic_min_u32(&word, 2), 0x6);
    ump_atomic_fence();
    assert_int_equal(ump_atomic_load_u32(&word), 2);
}

CASE(a_wide_draw_is_two_words_with_the_low_one_first)
{
    struct ump_random wide = ump_random_stream(1, 2), narrow = wide;
    const uint64_t both = ump_random_u64(&wide);

    assert_int_equal((uint32_t)both, ump_random_u32(&narrow));
    assert_int_equal(both >> 32, ump_random_u32(&narrow));
}

struct job {
    UMP_SLIST_ENTRY in_stack;
    UMP_TAILQ_ENTRY in_queue;
};

CASE(queues_can_be_stepped_through_by_hand)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct job);
    struct ump_pool *pool = pool_open(config, "jobs");
    const ump_ref a = must_alloc(pool), b = must_alloc(pool);
    UMP_SLIST_HEAD(stack) stack = UMP_SLIST_HEAD_INITIALIZER(stack);
    UMP_TAILQ_HEAD(queue) queue = UMP_TAILQ_HEAD_INITIALIZER(queue);
    struct ump_view view;

    assert_ok(ump_host_view(pool, UMP_READ_WRITE, &view));
    assert_ptr_equal(ump_view_at(view, b), UMP_AT(struct job, pool, b));
    UMP_SLIST_INSERT_HEAD(view, &stack, a, struct job, in_stack);
    UMP_SLIST_INSERT_HEAD(view, &stack, b, struct job, in_stack);
    UMP_TAILQ_INSERT_TAIL(view, &queue, a, struct job, in_queue);
    UMP_TAILQ_INSERT_TAIL(view, &queue, b, struct job, in_queue);
    assert_int_equal(UMP_SLIST_FIRST(&stack), b);
    assert_int_equal(UMP_SLIST_NEXT(view, b, struct job, in_stack), a);
    assert_int_equal(UMP_TAILQ_NEXT(view, a, struct job, in_queue), b);
    assert_int_equal(UMP_TAILQ_PREV(view, b, struct job, in_queue), a);
    assert_int_equal(UMP_TAILQ_PREV(view, a, struct job, in_queue), UMP_NIL);
}

CASE(a_kernel_finds_its_list_past_an_empty_one)
{
    struct ump_pool *pool = open_cells(0, false);
    struct ump_list lists[3] = { fill_cells(pool, 2) };
    struct ump_order *order;

    lists[2] = fill_cells(pool, 3);
    assert_ok(ump_order_create(UMP_LISTS(pool, lists, 3), &order));
    assert_ok(note_list_lengths(order, UMP_USES(UMP_UPDATES(pool)), 0));
    ump_order_destroy(order);
    for (ump_ref ref = 1; ref <= 5; ref++)
        assert_int_equal(UMP_AT(const struct cell, pool, ref)->value, ref <= 2 ? 2 : 3);
}

static struct ump_option_info option_named(const char *name)
{
    struct ump_option_info option;
    size_t index = 0;

    do
        require(ump_get_option(index++, &option), "there is no option %s", name);
    while (strcmp(option.name, name));
    return option;
}

CASE(an_option_is_described_as_it_was_given)
{
    set_option("UMPOOL_CHUNK", "lots");

    const struct ump_option_info chunk = option_named("UMPOOL_CHUNK");
    struct ump_option_info beyond;

    assert_true(chunk.from_environment);
    assert_string_equal(chunk.value, "lots");
    assert_string_equal(chunk.default_value, "8M");
    assert_false(ump_get_option(SIZE_MAX, &beyond));
}

CASE_FILE("inlines", ALWAYS(atomics_give_the_old_value),
          ALWAYS(a_wide_draw_is_two_words_with_the_low_one_first),
          ALWAYS(queues_can_be_stepped_through_by_hand),
          ALWAYS(a_kernel_finds_its_list_past_an_empty_one),
          ALWAYS(an_option_is_described_as_it_was_given))
