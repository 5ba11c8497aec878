/* Order among a user's streams and umpool's. The double runs unordered work in the worst order. */
#include "rig.h"

static cudaStream_t one, two;

static struct ump_view lend(struct ump_bracket *bracket, struct ump_pool *pool, unsigned access,
                            cudaStream_t stream)
{
    assert_ok(ump_begin(bracket, UMP_USES(UMP_USE(pool, access)), stream));
    return bracket->view[0];
}

static void under_each_policy(void (*run)(struct ump_pool *pool))
{
    one = new_stream();
    two = new_stream();
    for (size_t i = 0; ump_policy_name(i); i++) {
        struct ump_pool *pool = open_cells(ump_policy_name(i), ump_policy_name(i), 4 * MIB);

        run(pool);
        assert_ok(pool_close(pool));
        assert_int_equal(dbl_pending(), 0);
    }
    assert_cuda(cudaStreamDestroy(one));
    assert_cuda(cudaStreamDestroy(two));
}

static void write_in_order(struct ump_pool *pool)
{
    struct ump_bracket bracket;

    start_counting();
    assert_ok(add(pool, 1));
    own_multiply(one, lend(&bracket, pool, UMP_READ_WRITE, one), 3);
    assert_ok(ump_end(&bracket));
    own_add(two, lend(&bracket, pool, UMP_READ_WRITE, two), 4);
    assert_ok(ump_end(&bracket));
    own_multiply(one, lend(&bracket, pool, UMP_READ_WRITE, one), 5);
    assert_ok(ump_end(&bracket));
    assert_ok(add(pool, 6));
    assert_int_equal(dbl_counters().kernels, 0); /* none of these calls waited */
    assert_cells(pool, (1 * 3 + 4) * 5 + 6);
}

CASE(writers_run_in_the_order_made)
{
    keeps_no_pointers = true;

    under_each_policy(write_in_order);
}

/* Two readers overlap, on two streams, after a launch. What they saw is stored when they run. */
static void queue_readers(struct ump_pool *pool, uint32_t seen[2])
{
    struct ump_bracket first, second;

    assert_ok(add(pool, 1));
    own_peek(one, lend(&first, pool, UMP_READ, one), &seen[0]);
    own_peek(two, lend(&second, pool, UMP_READ, two), &seen[1]);
    assert_status(ump_pool_reset(pool), UMP_ERR_BUSY);
    assert_ok(ump_end(&first));
    assert_ok(ump_end(&second));
}

static void write_after_readers(struct ump_pool *pool)
{
    static uint32_t seen[3][2];
    struct ump_bracket bracket;

    queue_readers(pool, seen[0]);
    assert_ok(add(pool, 10));
    queue_readers(pool, seen[1]);
    host_adds(pool, 10);
    queue_readers(pool, seen[2]);
    own_add(NULL, lend(&bracket, pool, UMP_READ_WRITE, NULL), 10);
    assert_ok(ump_end(&bracket));
    assert_cells(pool, 33);
    for (uint32_t i = 0; i < COUNT_OF(seen); i++) {
        assert_int_equal(seen[i][0], 2 + 11 * i);
        assert_int_equal(seen[i][1], 2 + 11 * i);
        seen[i][0] = seen[i][1] = 0;
    }
}

CASE(a_launch_the_host_and_a_bracket_write_after_all_readers)
{
    under_each_policy(write_after_readers);
}

static void wait_then_destroy(struct ump_pool *pool)
{
    struct ump_bracket bracket;

    own_add(one, lend(&bracket, pool, UMP_READ_WRITE, one), 1);
    assert_ok(ump_end(&bracket));
    assert_true(dbl_pending() > 0);
    assert_ok(ump_wait());
    assert_int_equal(dbl_pending(), 0);
    own_add(two, lend(&bracket, pool, UMP_READ_WRITE, two), 1);
    assert_status(pool_close(pool), UMP_ERR_BUSY);
    assert_ok(ump_end(&bracket));
    assert_true(dbl_pending() > 0);
}

CASE(wait_and_destroy_cover_ended_brackets)
{
    under_each_policy(wait_then_destroy);
}

static void read_many_times(struct ump_pool *pool)
{
    static uint32_t seen[12];
    cudaStream_t streams[COUNT_OF(seen)];
    struct ump_bracket bracket;

    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        seen[i] = 0;
        streams[i] = new_stream();
        own_peek(streams[i], lend(&bracket, pool, UMP_READ, streams[i]), &seen[i]);
        assert_ok(ump_end(&bracket));
    }
    host_adds(pool, 1);
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        assert_int_equal(seen[i], 1);
        assert_cuda(cudaStreamDestroy(streams[i]));
    }
}

CASE(no_reader_is_forgotten_among_many)
{
    under_each_policy(read_many_times);
}

CASE_FILE("brackets", ONLY_IF(on_mirror_or_managed, writers_run_in_the_order_made),
          ONLY_IF(on_mirror_or_managed, a_launch_the_host_and_a_bracket_write_after_all_readers),
          ONLY_IF(on_mirror_or_managed, wait_and_destroy_cover_ended_brackets),
          ONLY_IF(on_mirror_or_managed, no_reader_is_forgotten_among_many))
