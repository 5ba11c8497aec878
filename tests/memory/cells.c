/* The pools that the tests use, and what the host and a user's own kernels do to them. */
#include "rig.h"

bool keeps_no_pointers;

struct ump_pool *open_empty(const char *name, const char *policy, size_t bytes)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);

    config.policy = policy;
    config.no_kept_pointers = keeps_no_pointers;
    config.max_nodes = bytes / sizeof(struct cell) - 1;
    return pool_open(config, name);
}

void grow_to(struct ump_pool *pool, size_t bytes, uint32_t added)
{
    for (ump_ref ref = UMP_NIL; ref + 1 < bytes / sizeof(struct cell);) {
        ref = must_alloc(pool);

        struct cell *cell = UMP_AT(struct cell, pool, ref);

        require(cell, "no pointer: %s", ump_last_message());
        cell->value = ref + added;
    }
    assert_int_equal(stats_of(pool).used_bytes, bytes);
}

struct ump_pool *open_cells(const char *name, const char *policy, size_t bytes)
{
    struct ump_pool *pool = open_empty(name, policy, 2 * bytes);

    grow_to(pool, bytes, 0);
    return pool;
}

void assert_cells(struct ump_pool *pool, uint32_t added)
{
    struct ump_view view;

    assert_ok(ump_host_view(pool, UMP_READ, &view));
    assert_true(view.slots > 1);
    for (ump_ref ref = 1; ref < view.slots; ref++) {
        uint32_t value = UMP_VIEW_AT(const struct cell, view, ref)->value;

        require(value == ref + added, "cell %u holds %u, not %u", ref, value, ref + added);
    }
}

struct work {
    struct ump_view view;
    uint32_t factor, amount;
    uint32_t *seen;
};

static void do_work(const void *payload)
{
    const struct work *work = payload;

    if (work->seen)
        *work->seen = UMP_VIEW_AT(const struct cell, work->view, 1)->value;
    for (ump_ref ref = 1; !work->seen && ref < work->view.slots; ref++) {
        struct cell *cell = UMP_VIEW_AT(struct cell, work->view, ref);

        /* Only what was added is multiplied, so assert_cells still applies. */
        cell->value = ref + (cell->value - ref) * work->factor + work->amount;
    }
}

void host_adds(struct ump_pool *pool, uint32_t amount)
{
    struct work work = { .factor = 1, .amount = amount };

    assert_ok(ump_host_view(pool, UMP_READ_WRITE, &work.view));
    do_work(&work);
}

static void queue(cudaStream_t stream, struct work work)
{
    const struct dbl_range range = { work.view.base, (size_t)work.view.slots * work.view.stride };

    assert_cuda(dbl_launch(stream, "own", do_work, &work, sizeof work, &range, 1));
}

void own_add(cudaStream_t stream, struct ump_view view, uint32_t amount)
{
    queue(stream, (struct work){ .view = view, .factor = 1, .amount = amount });
}

void own_multiply(cudaStream_t stream, struct ump_view view, uint32_t factor)
{
    queue(stream, (struct work){ .view = view, .factor = factor });
}

void own_peek(cudaStream_t stream, struct ump_view view, uint32_t *value)
{
    queue(stream, (struct work){ .view = view, .seen = value });
}

cudaStream_t new_stream(void)
{
    cudaStream_t stream;

    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

size_t count_calls(const char *part)
{
    return count_in(dbl_log(), part);
}

void start_counting(void)
{
    assert_ok(ump_wait());
    dbl_clear_counters();
    dbl_log_clear();
}
