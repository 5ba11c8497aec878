/* Check and gather, and descriptions that make no sense. */
#include "suite.h"

#define MANY 600

static struct node *nodes[MANY];
static void **found;
static size_t count;

CASE(every_shape_is_gathered_in_order)
{
    static const size_t lengths[] = { 0, 1, 2, 3, MANY };
    struct chain chain;

    nodes_make(nodes, MANY);
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        for (size_t i = 0; i < COUNT_OF(lengths); i++) {
            chain_link(&chain, shape, nodes, lengths[i]);
            assert_ok(ump_pointers_check(&chain.list, &count));
            assert_int_equal(count, lengths[i]);
            assert_ok(ump_pointers_gather(&chain.list, &found, &count));
            assert_int_equal(count, lengths[i]);
            assert_true(count ? ump_heap_owns(found) : !found);
            for (size_t at = 0; at < count; at++)
                assert_ptr_equal(found[at], nodes[at]);
            ump_free(found);
        }
    }
    nodes_free(nodes, MANY);
}

CASE(the_first_link_out_of_the_heap_is_named)
{
    struct node outside[2];
    struct chain chain;
    char text[100];

    nodes_make(nodes, 5);
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        for (size_t at = 0; at < 4; at++) {
            struct node *mixed[] = { nodes[0], nodes[1], nodes[2], nodes[3], &outside[1] };

            mixed[at] = &outside[0];
            chain_link(&chain, shape, mixed, 5);
            snprintf(text, sizeof text, "link %zu, at %p, leaves the heap", at,
                     at ? &nodes[at - 1]->links.next : chain.list.head);
            assert_fails(ump_pointers_check(&chain.list, &count), UMP_ERR_INVALID, text);
            assert_int_equal(count, at);
            assert_ok(ump_pointers_gather(&chain.list, &found, &count));
            assert_ptr_equal(found[at], outside);
            ump_free(found);
        }
    }
    chain_link(&chain, STACK_SENTINEL, nodes, 5);
    chain.list.end = NULL;
    assert_fails(ump_pointers_check(&chain.list, NULL), UMP_ERR_INVALID, "link 5,");
    nodes[1]->links.next = (void *)64; /* reading it would crash */
    assert_fails(ump_pointers_check(&chain.list, NULL), UMP_ERR_INVALID, "link 2,");
    nodes_free(nodes, 5);
}

CASE(every_cycle_is_found_where_it_closes)
{
    static const enum shape shapes[] = { SINGLE, RING, GLOBAL_SENTINEL };
    struct ump_import import;
    struct chain chain;
    char text[100];

    nodes_make(nodes, 34);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (size_t length = 1; length <= 34; length++) {
            for (size_t entry = shapes[i] == RING; entry < length; entry++) {
                chain_link(&chain, shapes[i], nodes, length);
                nodes[length - 1]->links.next = (char *)nodes[entry] + chain.list.target;
                snprintf(text, sizeof text, "link %zu leads back to the node at position %zu",
                         length, entry);
                assert_fails(ump_pointers_check(&chain.list, &count), UMP_ERR_CORRUPT, text);
                assert_int_equal(count, length);
            }
        }
        assert_fails(ump_pointers_gather(&chain.list, &found, &count), UMP_ERR_CORRUPT, "cycle");
        assert_true(!found && !count);
        assert_fails(ump_pointers_import(&chain.list, NULL, &import), UMP_ERR_CORRUPT, "cycle");
        assert_null(import.pool);
    }
    nodes_free(nodes, 34);
}

CASE(damaged_links_are_named)
{
    struct chain chain;

    nodes_make(nodes, 3);
    chain_link(&chain, RING, nodes, 3);
    nodes[1]->links.next = NULL;
    assert_fails(ump_pointers_check(&chain.list, NULL), UMP_ERR_CORRUPT, "is NULL");
    nodes[1]->links.next = (char *)nodes[2] + 1;
    assert_fails(ump_pointers_check(&chain.list, NULL), UMP_ERR_CORRUPT, "misaligned");
    chain_link(&chain, DOUBLE, nodes, 3);
    nodes[2]->links.previous = nodes[0];
    assert_fails(ump_pointers_check(&chain.list, &count), UMP_ERR_CORRUPT, "back link");
    assert_int_equal(count, 2);
    chain_link(&chain, DOUBLE, nodes, 3);
    chain.sentinel.links.previous = nodes[1];
    assert_fails(ump_pointers_check(&chain.list, NULL), UMP_ERR_CORRUPT, "the tail");
    nodes_free(nodes, 3);
}

#define REFUSED_WITH(field, value, text)                            \
    (chain_link(&chain, RING, NULL, 0), chain.list.field = (value), \
     assert_fails(ump_pointers_gather(&chain.list, &found, &count), UMP_ERR_INVALID, text))

CASE(bad_descriptions_are_refused)
{
    struct chain chain;

    REFUSED_WITH(size, 8, "UMP_POINTER_LIST");
    REFUSED_WITH(head, NULL, "`head` is NULL");
    REFUSED_WITH(tail, chain.list.head, "same pointer");
    REFUSED_WITH(node_size, 0, "outside the 0-byte node");
    REFUSED_WITH(node_align, 24, "power of two");
    REFUSED_WITH(link, sizeof(struct node) - 4, "the link");
    REFUSED_WITH(target, SIZE_MAX, "the target");
    REFUSED_WITH(back_target, sizeof(struct node), "the back target");
    REFUSED_WITH(back_link, chain.list.link + 4, "overlaps");
    REFUSED_WITH(back_link, sizeof(struct node), "the back link");
    REFUSED_WITH(flags, 8, "unknown");
    REFUSED_WITH(end, &chain, "sentinel");
    REFUSED_WITH(allocate, malloc, "release");
    assert_fails(ump_pointers_check(NULL, NULL), UMP_ERR_INVALID, "NULL");
    assert_fails(ump_pointers_gather(&chain.list, NULL, &count), UMP_ERR_INVALID, "NULL");
}

CASE_FILE("reading", ALWAYS(every_shape_is_gathered_in_order),
          ALWAYS(the_first_link_out_of_the_heap_is_named),
          ALWAYS(every_cycle_is_found_where_it_closes), ALWAYS(damaged_links_are_named),
          ALWAYS(bad_descriptions_are_refused))

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = begin, .tear_down = end };

    return run_suite(&suite, argc, argv);
}
