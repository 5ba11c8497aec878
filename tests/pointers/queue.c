/* <umpool/queue.h> on the host, side by side with <sys/queue.h>. */
#include "queue_model.h"
#include "tests/support/fixture.h"

CASE(random_operations_match)
{
    unsigned tried[OP_KINDS] = { 0 };

    fixture_begin("host");
    for (uint64_t trial = 0; trial < 20; trial++) {
        struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct member);
        struct ump_pool *members = pool_open(config, "members");
        struct heads heads = { { UMP_SLIST_HEAD_INITIALIZER(heads.stack[0]) },
                               { UMP_TAILQ_HEAD_INITIALIZER(heads.queue[0]) } };
        struct twins twins = { 0 };
        struct ump_view view;
        uint64_t seed = trial;

        /* The view comes first: it also serves nodes that are allocated after it. */
        assert_ok(ump_host_view(members, UMP_READ_WRITE, &view));
        twins_init(&twins, members);
        for (int step = 0; step < 2000; step++) {
            const struct op op = twins_step(&twins, &seed);

            apply_op(view, &heads, op);
            tried[op.kind]++;
            require(digest_of(view, &heads) == twins_digest(&twins),
                    "trial %d differs at step %d, operation %d", (int)trial, step, op.kind);
        }
        assert_ok(pool_close(members));
    }
    for (int kind = 0; kind < OP_KINDS; kind++)
        assert_true(tried[kind] > 100);
    fixture_end();
}

CASE(a_queue_is_a_list_of_the_pool)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct member, in_queue.next);
    struct queue queue[2] = { UMP_TAILQ_HEAD_INITIALIZER(queue[0]) }, *once = queue;
    struct ump_view view;

    fixture_begin("host");
    config.back_link = offsetof(struct member, in_queue.previous);

    struct ump_pool *members = pool_open(config, "members");

    assert_ok(ump_host_view(members, UMP_READ_WRITE, &view));
    assert_ok(ump_list_append(members, &queue->list, must_alloc(members)));
    UMP_TAILQ_INSERT_HEAD(view, once++, must_alloc(members), struct member, in_queue);
    assert_ptr_equal(once, queue + 1);
    assert_int_equal(count_of(members), 2);
    assert_ok(ump_list_remove(members, &queue->list, 1));
    assert_int_equal(UMP_TAILQ_FIRST(queue), 2);
    assert_int_equal(UMP_TAILQ_LAST(queue), 2);
    fixture_end();
}

CASE_FILE("queue", ALWAYS(random_operations_match), ALWAYS(a_queue_is_a_list_of_the_pool))

int main(int argc, char **argv)
{
    const struct suite suite = { .tear_down = fixture_abandon };

    return run_suite(&suite, argc, argv);
}
