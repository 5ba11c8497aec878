/* Import and export. */
#include "suite.h"

#include "tests/support/random.h"
#include <sys/queue.h>

#define MANY 40

static struct node *nodes[MANY];
static struct ump_import import;
static int made, allowed, released;

static void *allocate(size_t size)
{
    return made < allowed ? (made++, ump_malloc(size)) : NULL;
}

static void release(void *node)
{
    released++;
    ump_free(node);
}

static void import_chain(struct chain *chain, enum shape shape, size_t count, bool with_functions)
{
    made = released = 0;
    allowed = MANY;
    nodes_make(nodes, count);
    chain_link(chain, shape, nodes, count);
    chain->list.allocate = with_functions ? allocate : NULL;
    chain->list.release = with_functions ? release : NULL;
    assert_ok(ump_pointers_import(&chain->list, NULL, &import));
}

static struct node *copy_at(ump_ref ref)
{
    return UMP_AT(struct node, import.pool, ref);
}

static ump_ref push_new(int value)
{
    const ump_ref ref = must_alloc(import.pool);

    *copy_at(ref) = (struct node){ .value = value };
    assert_ok(ump_list_push(import.pool, &import.list, ref));
    return ref;
}

static void close_and_free(size_t count)
{
    assert_ok(ump_pointers_close(&import));
    nodes_free(nodes, count);
}

CASE(values_and_order_come_back_in_every_shape)
{
    uint64_t seed = 1;
    struct chain chain;

    for (size_t trial = 0; trial < SHAPES * 8; trial++) {
        const size_t count = trial < SHAPES * 4 ? trial / SHAPES : MANY;
        struct node *order[MANY];
        size_t at = 0;

        import_chain(&chain, (enum shape)(trial % SHAPES), count, false);
        UMP_FOREACH (struct node, node, import.pool, &import.list) {
            assert_ptr_equal(ump_pointers_original(&import, UMP_REF(node)), nodes[at]);
            assert_int_equal(node->value, at++);
            node->weight += node->value;
        }
        assert_int_equal(at, count);
        for (int round = 0; round < 2; round++) {
            for (size_t i = 0; i < count; i++) {
                const ump_ref ref = 1 + random_below(&seed, count);

                assert_ok(ump_list_remove(import.pool, &import.list, ref));
                assert_ok(ump_list_push(import.pool, &import.list, ref));
            }
            at = 0;
            UMP_FOREACH (const struct node, node, import.pool, &import.list)
                order[at++] = nodes[node->value];
            assert_ok(ump_pointers_export(&import));
            chain_expect(&chain, order, at);
        }
        for (size_t i = 0; i < count; i++)
            assert_true(nodes[i]->value == (int)i && nodes[i]->weight == 0.5 + (double)i);
        close_and_free(count);
    }
}

CASE(every_shape_empties_and_fills)
{
    struct chain chain;

    for (enum shape shape = 0; shape < SHAPES; shape++) {
        import_chain(&chain, shape, 3, true);
        assert_ok(ump_list_free(import.pool, &import.list));
        assert_ok(ump_pointers_export(&import));
        chain_expect(&chain, NULL, 0);

        const ump_ref last = push_new(8), first = push_new(7), loose = must_alloc(import.pool);

        assert_ok(ump_pointers_export(&import));
        assert_null(ump_pointers_original(&import, loose));
        nodes[0] = ump_pointers_original(&import, first);
        nodes[1] = ump_pointers_original(&import, last);
        chain_expect(&chain, nodes, 2);
        assert_true(nodes[0]->value == 7 && nodes[1]->value == 8 && made == 2 && released == 3);
        close_and_free(2);
    }
}

CASE(unlinked_and_freed_originals_stay_with_the_caller)
{
    struct chain chain;

    import_chain(&chain, RING, 3, false);
    copy_at(1)->value = copy_at(2)->value = 9;
    assert_int_equal(ump_list_pop(import.pool, &import.list), 1);
    assert_ok(ump_free(import.pool, ump_list_pop(import.pool, &import.list)));
    assert_ptr_equal(ump_pointers_original(&import, 2), nodes[1]);
    assert_ok(ump_pointers_export(&import));
    chain_expect(&chain, nodes + 2, 1);
    assert_true(nodes[0]->value == 9 && !nodes[0]->links.next && !nodes[0]->links.previous);
    assert_true(nodes[1]->value == 1 && !nodes[1]->links.next && !nodes[1]->links.previous);
    assert_null(ump_pointers_original(&import, 2));
    assert_ok(ump_list_append(import.pool, &import.list, 1));
    assert_ok(ump_pointers_export(&import));
    chain_expect(&chain, (struct node *[]){ nodes[2], nodes[0] }, 2);
    close_and_free(3);
}

static void expect_refusal(struct chain *chain, ump_status status, const char *text)
{
    assert_fails(ump_pointers_export(&import), status, text);
    chain_expect(chain, nodes, 3);
    for (int i = 0; i < 3; i++)
        assert_int_equal(nodes[i]->value, i);
}

CASE(a_refused_export_loses_nothing)
{
    struct chain chain;
    struct ump_view view;

    import_chain(&chain, DOUBLE, 3, false);
    copy_at(1)->value = 50;
    push_new(7);
    expect_refusal(&chain, UMP_ERR_INVALID, "no `allocate`");
    assert_ok(ump_free(import.pool, ump_list_pop(import.pool, &import.list)));
    assert_ok(ump_host_view(import.pool, UMP_READ_WRITE, &view));
    *ump_view_link_(view, 3, view.link) = 2;
    expect_refusal(&chain, UMP_ERR_CORRUPT, "link 3 leads back to ref 2");
    *ump_view_link_(view, 3, view.link) = UINT32_MAX;
    expect_refusal(&chain, UMP_ERR_CORRUPT, "not live");
    *ump_view_link_(view, 3, view.link) = UMP_NIL;
    nodes[1]->links.next = NULL;
    assert_fails(ump_pointers_export(&import), UMP_ERR_INVALID, "link 2 of the pointer list");
    nodes[1]->links.next = nodes[2];
    assert_ok(ump_pointers_export(&import));
    assert_int_equal(nodes[0]->value, 50);
    close_and_free(3);
}

CASE(a_change_by_the_host_alone_is_kept)
{
    struct chain chain;

    for (enum shape shape = 0; shape < SHAPES; shape++) {
        import_chain(&chain, shape, 3, false);
        nodes[0]->value = 40;
        nodes[1]->weight = -1;
        nodes[2]->value = copy_at(3)->value = 42;
        assert_ok(
            ump_list_append(import.pool, &import.list, ump_list_pop(import.pool, &import.list)));
        for (int round = 0; round < 2; round++) {
            copy_at(3)->weight = round ? 7 : copy_at(3)->weight;
            assert_ok(ump_pointers_export(&import));
            chain_expect(&chain, (struct node *[]){ nodes[1], nodes[2], nodes[0] }, 3);
            assert_true(nodes[0]->value == 40 && nodes[1]->weight == -1 && nodes[2]->value == 42);
        }
        assert_true(nodes[2]->weight == 7);
        close_and_free(3);
    }
}

CASE(a_change_by_both_sides_is_refused)
{
    struct chain chain;

    import_chain(&chain, DOUBLE, 3, true);
    copy_at(1)->value = copy_at(2)->value = 50;
    nodes[1]->weight = -1;
    expect_refusal(&chain, UMP_ERR_STALE, "ref 2 was changed");
    assert_ok(ump_list_remove(import.pool, &import.list, 2));
    assert_ok(ump_free(import.pool, 2));
    expect_refusal(&chain, UMP_ERR_STALE, "ref 2 was freed");
    assert_true(nodes[1]->weight == -1 && released == 0);
    close_and_free(3);
}

CASE(a_new_node_never_gets_a_freed_original)
{
    struct chain chain;
    ump_ref ref;

    for (int way = 0; way < 3; way++) {
        import_chain(&chain, SINGLE, 1, true);
        assert_ok(way == 2 ? ump_pool_reset(import.pool) : ump_free(import.pool, 1));
        if (way == 1)
            assert_ok(ump_alloc_many(import.pool, 1, &ref));
        else
            ref = must_alloc(import.pool);
        assert_int_equal(ref, 1);
        *copy_at(ref) = (struct node){ .value = 7 };
        assert_null(ump_pointers_original(&import, ref));
        assert_ok(ump_pointers_export(&import));
        assert_true(made == 1 && released == 1);
        nodes[0] = ump_pointers_original(&import, ref);
        chain_expect(&chain, nodes, 1);
        assert_int_equal(nodes[0]->value, 7);
        close_and_free(1);
    }
}

CASE(a_failed_allocation_is_undone)
{
    struct chain chain;

    import_chain(&chain, BSD_TAILQ, 3, true);
    for (int i = 0; i < 3; i++)
        push_new(i);
    assert_ok(ump_list_remove(import.pool, &import.list, 2));
    assert_ok(ump_free(import.pool, 2));
    allowed = 2;
    expect_refusal(&chain, UMP_ERR_NOMEM, "position 2");
    assert_true(made == 2 && released == 2);
    allowed = MANY;
    assert_ok(ump_pointers_export(&import));
    assert_true(made == 5 && released == 3);

    size_t count = 0;

    UMP_FOREACH (const struct node, node, import.pool, &import.list)
        nodes[count++] = ump_pointers_original(&import, UMP_REF(node));
    chain_expect(&chain, nodes, 5);
    close_and_free(5);
}

CASE(the_systems_tailq_still_works_afterwards)
{
    struct job {
        int id;
        TAILQ_ENTRY(job) entry;
    } jobs[3] = { { .id = 0 }, { .id = 1 }, { .id = 2 } };
    TAILQ_HEAD(jobs, job) queue = TAILQ_HEAD_INITIALIZER(queue);
    struct ump_pointer_list list = UMP_POINTER_LIST(struct job, entry.tqe_next, &queue.tqh_first);

    for (int i = 0; i < 3; i++)
        TAILQ_INSERT_TAIL(&queue, &jobs[i], entry);
    list.back_link = offsetof(struct job, entry.tqe_prev);
    list.tail = &queue.tqh_last;
    assert_fails(ump_pointers_import(&list, NULL, &import), UMP_ERR_CORRUPT, "`start`");
    list.start = list.head;
    assert_fails(ump_pointers_import(&list, NULL, &import), UMP_ERR_CORRUPT, "`back_target`");
    list.back_target = list.link;
    assert_ok(ump_pointers_import(&list, NULL, &import));
    assert_ok(ump_list_append(import.pool, &import.list, ump_list_pop(import.pool, &import.list)));
    assert_ok(ump_pointers_export(&import));
    assert_ok(ump_pointers_close(&import));
    TAILQ_REMOVE(&queue, &jobs[1], entry);
    assert_ptr_equal(TAILQ_FIRST(&queue), &jobs[2]);
    assert_ptr_equal(TAILQ_LAST(&queue, jobs), &jobs[0]);
    assert_ptr_equal(TAILQ_PREV(&jobs[0], jobs, entry), &jobs[2]);
}

CASE(the_config_is_used_and_checked)
{
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct node);
    struct chain chain;

    nodes_make(nodes, 3);
    chain_link(&chain, SINGLE, nodes, 3);
    config.name = "small";
    config.max_nodes = 2;
    assert_refused(ump_pointers_import(&chain.list, &config, &import), UMP_ERR_FULL, "small", "2");
    config.node_size = 8;
    assert_fails(ump_pointers_import(&chain.list, &config, &import), UMP_ERR_INVALID, "8 bytes");
    config.size = 0;
    assert_fails(ump_pointers_import(&chain.list, &config, &import), UMP_ERR_INVALID, "size 0");
    assert_fails(ump_pointers_import(&chain.list, NULL, NULL), UMP_ERR_INVALID, "NULL");
    assert_fails(ump_pointers_export(&import), UMP_ERR_INVALID, "closed");
    assert_fails(ump_pointers_export(NULL), UMP_ERR_INVALID, "NULL");
    assert_null(ump_pointers_original(&import, 1));
    chain_expect(&chain, nodes, 3);
    close_and_free(3);
}

CASE(an_import_cannot_be_compacted)
{
    struct chain chain;

    import_chain(&chain, SINGLE, 3, false);
    assert_fails(ump_pool_compact(import.pool, NULL), UMP_ERR_INVALID, "it is an import");
    assert_ok(ump_pointers_export(&import));
    chain_expect(&chain, nodes, 3);
    close_and_free(3);
}

CASE_FILE("copying", ALWAYS(values_and_order_come_back_in_every_shape),
          ALWAYS(every_shape_empties_and_fills),
          ALWAYS(unlinked_and_freed_originals_stay_with_the_caller),
          ALWAYS(a_refused_export_loses_nothing), ALWAYS(a_change_by_the_host_alone_is_kept),
          ALWAYS(a_change_by_both_sides_is_refused), ALWAYS(a_new_node_never_gets_a_freed_original),
          ALWAYS(a_failed_allocation_is_undone), ALWAYS(the_systems_tailq_still_works_afterwards),
          ALWAYS(the_config_is_used_and_checked), ALWAYS(an_import_cannot_be_compacted))

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = begin, .tear_down = end };

    return run_suite(&suite, argc, argv);
}
