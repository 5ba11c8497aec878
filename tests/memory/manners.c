/* Advice, untouched pages, stream capture, and the application's own CUDA state. */
#include "rig.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void assert_advice(struct ump_pool *pool, enum ump_prefer prefer, bool read_mostly)
{
    struct ump_advice advice;

    assert_ok(ump_pool_advice(pool, &advice));
    assert_int_equal(advice.prefer, prefer);
    assert_int_equal(advice.read_mostly, read_mostly);
    assert_int_equal(advice.accessed_by_device, prefer == UMP_PREFER_HOST);
}

static const struct {
    const char *policy;
    enum ump_prefer prefer;
    bool read_mostly;
} advisers[] = { { "resident", UMP_PREFER_DEVICE, false },
                 { "read-mostly", UMP_PREFER_ANYWHERE, true },
                 { "zero-copy", UMP_PREFER_HOST, false } };

CASE(advice_ends_with_its_pool)
{
    for (size_t i = 0; i < COUNT_OF(advisers); i++) {
        struct ump_pool *pool = open_cells("advised", advisers[i].policy, MIB);

        assert_ok(scan(pool, 0));
        assert_advice(pool, advisers[i].prefer, advisers[i].read_mostly);
        assert_ok(pool_close(pool));
        assert_int_equal(dbl_counters().managed_populated_bytes, 0);
        pool = open_cells("next", "demand", MIB);
        assert_ok(scan(pool, 0));
        assert_advice(pool, UMP_PREFER_ANYWHERE, false);
        assert_ok(pool_close(pool));
    }
}

CASE(advice_covers_nodes_allocated_later)
{
    for (size_t i = 0; i < COUNT_OF(advisers); i++) {
        struct ump_pool *pool = open_empty("cells", advisers[i].policy, 8 * MIB);

        grow_to(pool, MIB, 0);
        assert_ok(scan(pool, 0));
        start_counting();
        while (must_alloc(pool) + 1 < 7 * MIB / sizeof(struct cell))
            continue;
        assert_advice(pool, advisers[i].prefer, advisers[i].read_mostly);
        assert_int_equal(dbl_counters().advices, 0);
    }
}

CASE(a_write_on_either_side_revokes_read_mostly)
{
    struct ump_pool *pool = open_cells("cells", "read-mostly", MIB);

    assert_ok(scan(pool, 0));
    assert_advice(pool, UMP_PREFER_ANYWHERE, true);
    host_adds(pool, 1);
    assert_advice(pool, UMP_PREFER_ANYWHERE, false);
    assert_ok(scan(pool, 0));
    assert_advice(pool, UMP_PREFER_ANYWHERE, true);
    start_counting();
    assert_ok(add(pool, 1));
    assert_advice(pool, UMP_PREFER_ANYWHERE, false);
    assert_cells(pool, 2);
    assert_int_equal(dbl_counters().gpu_faults, 0);
}

CASE(a_pool_that_fits_again_loses_its_mapping)
{
    set_option("UMPOOL_DEVICE_LIMIT", "8M");

    struct ump_pool *pool = open_cells("cells", "auto", 12 * MIB);

    assert_ok(poke(UMP_USES(UMP_UPDATES(pool)), 0));
    assert_advice(pool, UMP_PREFER_HOST, false);
    assert_ok(ump_pool_reset(pool));
    grow_to(pool, MIB, 0);
    assert_ok(poke(UMP_USES(UMP_UPDATES(pool)), 0));
    assert_advice(pool, UMP_PREFER_ANYWHERE, false);
}

static size_t resident_bytes(char *start, size_t bytes)
{
    static unsigned char pages[64 * MIB / (4 * KIB)];
    size_t page = (size_t)sysconf(_SC_PAGESIZE), count = 0;

    assert_int_equal(mincore(start, bytes, pages), 0);
    for (size_t i = 0; i < bytes / page; i++)
        count += pages[i] & 1;
    return count * page;
}

CASE(unused_pages_are_never_touched)
{
    for (size_t i = 0; ump_policy_name(i); i++) {
        struct ump_pool *pool = open_empty("cells", ump_policy_name(i), 64 * MIB);
        struct ump_view view;

        grow_to(pool, 4 * MIB, 0);
        assert_ok(scan(pool, 0));
        assert_ok(add(pool, 1));
        assert_cells(pool, 1);
        assert_ok(ump_host_view(pool, UMP_READ, &view));
        if (rig_is_managed()) {
            assert_int_equal(dbl_counters().managed_populated_bytes, 4 * MIB);
        } else {
            assert_int_equal(dbl_counters().registered_bytes, 4 * MIB);
            assert_int_equal(resident_bytes(view.base + 4 * MIB, 60 * MIB), 0);
        }
        assert_ok(pool_close(pool));
    }
}

CASE(an_empty_pool_launches_and_moves_nothing)
{
    for (size_t i = 0; ump_policy_name(i); i++) {
        struct ump_pool *fresh = open_empty("fresh", ump_policy_name(i), MIB);
        struct ump_pool *emptied = open_empty("emptied", ump_policy_name(i), MIB);
        struct ump_bracket bracket;

        assert_ok(ump_free(emptied, must_alloc(emptied)));
        assert_ok(add(fresh, 1));
        assert_ok(add(emptied, 1));
        assert_ok(add_from(UMP_USES(UMP_UPDATES(fresh), UMP_READS(emptied)), 0));
        assert_ok(ump_begin(&bracket, UMP_USES(UMP_UPDATES(fresh)), NULL));
        assert_int_equal(bracket.view[0].slots, 0);
        assert_ok(ump_end(&bracket));
        assert_ok(ump_wait());
        assert_string_equal(dbl_log(), "");
    }
}

CASE(umpool_works_while_another_stream_captures)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;

    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (size_t i = 0; ump_policy_name(i); i++) {
        struct ump_pool *pool = open_cells("cells", ump_policy_name(i), 4 * MIB);
        struct cell cell;

        assert_ok(add(pool, 1));
        assert_ok(ump_node_read(pool, 1, &cell));
        assert_int_equal(cell.value, 2);
        assert_cells(pool, 1);
        assert_ok(ump_wait());
        assert_ok(pool_close(pool));
    }
    assert_ok(ump_shutdown());
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphDestroy(graph));
    assert_cuda(cudaStreamDestroy(stream));
}

CASE(a_bracket_cannot_be_captured)
{
    struct ump_pool *pool = open_cells("cells", NULL, MIB);
    cudaStream_t stream = new_stream();
    struct ump_bracket bracket;
    cudaGraph_t graph;

    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_status(ump_begin(&bracket, UMP_USES(UMP_UPDATES(pool)), stream), UMP_ERR_UNSUPPORTED);
    assert_int_equal(count_messages("pool 'cells': ump_begin cannot be captured"), 1);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_string_equal(dbl_log(), "");
    assert_status(ump_wait(), UMP_ERR_UNSUPPORTED);
    assert_cells(pool, 0);
    assert_cuda(cudaGraphDestroy(graph));
    assert_cuda(cudaStreamDestroy(stream));
}

static void replay_in_a_bracket(const char *policy, cudaStream_t stream)
{
    struct ump_pool *pool = open_cells("cells", policy, MIB);
    struct ump_bracket bracket;
    cudaGraphExec_t replay;
    cudaGraph_t graph;

    assert_ok(ump_begin(&bracket, UMP_USES(UMP_UPDATES(pool)), stream));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    own_add(stream, bracket.view[0], 1);
    assert_status(ump_end(&bracket), UMP_ERR_UNSUPPORTED);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiate(&replay, graph, 0));
    for (int i = 0; i < 3; i++) {
        assert_cuda(cudaGraphLaunch(replay, stream));
        assert_null(UMP_AT(const struct cell, pool, 1));
        assert_int_equal(ump_last_error(), UMP_ERR_BUSY);
    }
    assert_ok(ump_end(&bracket));
    assert_cells(pool, 3);
    assert_cuda(cudaGraphExecDestroy(replay));
    assert_cuda(cudaGraphDestroy(graph));
}

CASE(a_replayed_graph_leaves_nothing_stale)
{
    cudaStream_t stream = new_stream();

    for (size_t i = 0; ump_policy_name(i); i++)
        replay_in_a_bracket(ump_policy_name(i), stream);
    assert_cuda(cudaStreamDestroy(stream));
}

/* Fails each call of a pool's life in turn. Whatever umpool returns, it leaves CUDA as it was. */
CASE(no_failed_call_shows_in_the_last_error)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);
    const struct dbl_config machine = rig_machine();
    unsigned failing = 0;

    do {
        struct ump_pool *pool;

        dbl_reset(&machine);
        dbl_fail_call(++failing, cudaErrorInvalidValue);
        if (!ump_pool_create(&config, &pool)) {
            UMP_AT(struct cell, pool, must_alloc(pool))->value = 1;

            bool ran = !add(pool, 1);
            const struct cell *cell = UMP_AT(const struct cell, pool, 1);

            require(!cell || cell->value == 1u + ran, "stale after call %u failed", failing);
            ump_pool_destroy(pool);
        }
        assert_ok(ump_shutdown());
        require(cudaGetLastError() == cudaSuccess, "call %u left its error", failing);
        require(!dbl_violations(), "after call %u failed: %s", failing, dbl_last_violation());
    } while (failing <= dbl_counters().calls);
    assert_true(failing > 30);
}

CASE(the_application_keeps_its_own_last_error)
{
    void *pointer;

    assert_int_equal(cudaMalloc(&pointer, 1024 * MIB), cudaErrorMemoryAllocation);

    struct ump_pool *pool = open_cells("cells", NULL, 4 * MIB);

    assert_ok(add(pool, 1));
    assert_cells(pool, 1);
    assert_int_equal(cudaGetLastError(), cudaErrorMemoryAllocation);
}

static void assert_current_device(int expected)
{
    int device;

    assert_cuda(cudaGetDevice(&device));
    assert_int_equal(device, expected);
}

CASE(the_current_device_is_left_as_it_was)
{
    struct dbl_config machine = rig_machine();
    struct ump_device_info info;

    machine.devices = 2;
    dbl_reset(&machine);
    set_option("UMPOOL_DEVICE", "0");
    assert_cuda(cudaSetDevice(1));

    struct ump_pool *pool = open_cells("cells", NULL, 4 * MIB);

    assert_int_equal(stats_of(pool).device, 0);
    assert_current_device(1);
    assert_ok(add(pool, 1));
    assert_current_device(1);
    assert_cells(pool, 1);
    assert_current_device(1);
    dbl_fail_launch(1, cudaErrorLaunchOutOfResources);
    assert_status(add(pool, 1), UMP_ERR_DEVICE);
    assert_status(ump_wait(), UMP_ERR_DEVICE);
    assert_current_device(1);
    assert_ok(ump_get_device(0, &info));
    assert_ok(pool_close(pool));
    assert_ok(ump_shutdown());
    assert_current_device(1);
}

CASE_FILE("manners", ONLY_IF(on_managed, advice_ends_with_its_pool),
          ONLY_IF(on_managed, advice_covers_nodes_allocated_later),
          ONLY_IF(on_managed, a_write_on_either_side_revokes_read_mostly),
          ONLY_IF(on_managed, a_pool_that_fits_again_loses_its_mapping),
          ONLY_IF(on_mirror_or_managed, unused_pages_are_never_touched),
          ONLY_IF(on_mirror_or_managed, an_empty_pool_launches_and_moves_nothing),
          ONLY_IF(on_mirror_or_managed, umpool_works_while_another_stream_captures),
          ONLY_IF(on_mirror_or_managed, a_bracket_cannot_be_captured),
          ONLY_IF(on_mirror_or_managed, a_replayed_graph_leaves_nothing_stale),
          ONLY_IF(on_mirror_or_managed, no_failed_call_shows_in_the_last_error),
          ONLY_IF(on_mirror_or_managed, the_application_keeps_its_own_last_error),
          ONLY_IF(on_mirror_or_managed, the_current_device_is_left_as_it_was))
