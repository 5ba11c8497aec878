/* Members of nodes as arrays, on the host and, where the setting has one, on the GPU. */
#include "config.h"
#include "scans.h"

#include <string.h>

#if UMP_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

static const struct ump_part parts[] = { { offsetof(struct leaf, f32), 4, 0 },
                                         { offsetof(struct leaf, i64), 24, 0 },
                                         { offsetof(struct leaf, id) + 1, 3, 0 } };

#define COLUMNS COUNT_OF(parts)

/* The arrays as the case sees them, and as the library does. They differ for those on a GPU. */
struct table {
    char *seen[COLUMNS];
    struct ump_column column[COLUMNS];
    size_t rows;
    struct CUstream_st *stream;
};

/* A bit for each column that is on the GPU. */
static unsigned on_device;

#if UMP_HAVE_CUDA
#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

static void open_device_columns(struct table *t)
{
    assert_cuda(cudaStreamCreateWithFlags(&t->stream, cudaStreamNonBlocking));
    for (size_t i = 0; i < COLUMNS; i++)
        if ((t->column[i].on_device = on_device >> i & 1))
            assert_cuda(cudaMalloc(&t->column[i].array, t->rows * parts[i].size));
}

/* Copies to the GPU are left queued, as the library must wait for the stream. */
static void carry(const struct table *t, bool to_device)
{
    for (size_t i = 0; i < COLUMNS; i++)
        if (t->column[i].on_device)
            assert_cuda(cudaMemcpyAsync(to_device ? t->column[i].array : t->seen[i],
                                        to_device ? t->seen[i] : t->column[i].array,
                                        t->rows * parts[i].size, cudaMemcpyDefault, t->stream));
    if (t->stream && !to_device)
        assert_cuda(cudaStreamSynchronize(t->stream));
}

static void close_device_columns(const struct table *t)
{
    assert_cuda(cudaStreamSynchronize(t->stream));
    for (size_t i = 0; i < COLUMNS; i++)
        if (t->column[i].on_device)
            assert_cuda(cudaFree(t->column[i].array));
    assert_cuda(cudaStreamDestroy(t->stream));
}
#else
#define open_device_columns(table) fail()
#define carry(table, to_device) (void)0
#define close_device_columns(table) fail()
#endif

/* There is a row to spare, which must keep its filling. */
static struct table open_table(uint32_t length)
{
    struct table t = { .rows = length + 1 };

    for (size_t i = 0; i < COLUMNS; i++) {
        t.seen[i] = memset(scratch(t.rows, parts[i].size), '#', t.rows * parts[i].size);
        t.column[i] = (struct ump_column){ parts[i], t.seen[i], false, 0 };
    }
    if (on_device)
        open_device_columns(&t);
    carry(&t, true);
    return t;
}

static void check_round_trip(struct forest *forest)
{
    const uint32_t length = forest->shape.nodes;
    struct ump_order *order = forest_order(forest);
    struct leaf *leaves = leaves_by_rank(forest);
    const struct table t = open_table(length);

    assert_ok(ump_to_arrays(order, t.column, COLUMNS, t.rows, t.stream));
    carry(&t, false);
    for (size_t i = 0; i < COLUMNS; i++) {
        const size_t size = parts[i].size;

        for (uint32_t rank = 0; rank < length; rank++) {
            char *member = (char *)&leaves[rank] + parts[i].offset, *cell = t.seen[i] + rank * size;

            require(!memcmp(cell, member, size), "column %zu is wrong at rank %u", i, rank);
            for (size_t byte = 0; byte < size; byte++)
                member[byte] = cell[byte] = (char)random_hash(rank * size + byte);
        }
        assert_int_equal(t.seen[i][length * size], '#');
    }
    carry(&t, true);
    assert_ok(ump_from_arrays(order, t.column, COLUMNS, length, t.stream));
    if (on_device)
        close_device_columns(&t);
    ump_order_destroy(order);
    leaves_check(forest, leaves);
}

CASE(go_to_the_host_and_back)
{
    on_device = 0;
    forest_each(setting, check_round_trip);
}

static bool has_gpu(const struct setting *setting)
{
    return !uses_backend(setting, "host");
}

CASE(go_to_the_gpu_and_back)
{
    on_device = 1 + setting->index % 7;
    forest_each(setting, check_round_trip);
}

/* The pool does not fit there, so the CPU gathers. */
CASE(reach_the_gpu_from_a_pool_that_cannot)
{
    struct forest forest = forest_plant(
        setting, (struct forest_shape){ 500, 2, .holes = DEVICE_LIMIT / sizeof(struct leaf) });

    on_device = 3;
    check_round_trip(&forest);
}

static bool gpu_is_at_hand(const struct setting *setting)
{
    return has_gpu(setting) && is_resident_and_roomy(setting);
}

CASE(refuse_arrays_on_the_wrong_side)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ .nodes = 9, .lists = 1 });
    struct ump_order *order = forest_order(&forest);

    on_device = 1;

    struct table t = open_table(9);

    t.column[0].on_device = false;
    t.column[1].on_device = true;
    assert_invalid(ump_to_arrays(order, &t.column[0], 1, 9, NULL), "leaves", "UMP_DEVICE_COLUMN");
    assert_invalid(ump_from_arrays(order, &t.column[1], 1, 9, NULL), "leaves", "UMP_HOST_COLUMN");
    t.column[0].on_device = true;
    t.column[1].on_device = false;
    close_device_columns(&t);
    ump_order_destroy(order);
}

CASE(refuse_bad_arguments)
{
    struct forest forest = forest_plant(setting, (struct forest_shape){ .nodes = 9, .lists = 1 });
    struct ump_order *order = forest_order(&forest);
    ump_ref links[9];
    const struct ump_column next = UMP_HOST_COLUMN(struct leaf, next, links);
    const struct ump_column nowhere = UMP_HOST_COLUMN(struct leaf, id, NULL);
    const struct ump_column beyond = { { sizeof(struct leaf) - 2, 4, 0 }, links, false, 0 };

    assert_invalid(ump_to_arrays(NULL, &next, 1, 9, NULL), "ump_to_arrays", "NULL");
    assert_invalid(ump_to_arrays(order, NULL, 1, 9, NULL), "ump_to_arrays", "NULL");
    assert_invalid(ump_from_arrays(order, &nowhere, 1, 9, NULL), "ump_from_arrays", "NULL");
    assert_invalid(ump_to_arrays(order, &next, 0, 9, NULL), "leaves", "1 to 16 columns");
    assert_invalid(ump_to_arrays(order, &next, UMP_MAX_COLUMNS + 1, 9, NULL), "leaves",
                   "1 to 16 columns");
    assert_invalid(ump_to_arrays(order, &next, 1, 8, NULL), "leaves", "cannot hold 9 nodes");
    assert_invalid(ump_to_arrays(order, &beyond, 1, 9, NULL), "leaves", "no part");
    assert_ok(ump_to_arrays(order, &next, 1, 9, NULL));
    assert_memory_equal(links, forest.nth + 1, 8 * sizeof *links);
    assert_invalid(ump_from_arrays(order, &next, 1, 9, NULL), "leaves", "spoil a link");
    ump_order_destroy(order);
}

CASE_FILE("columns", ALWAYS(go_to_the_host_and_back), ONLY_IF(has_gpu, go_to_the_gpu_and_back),
          ONLY_IF(memory_is_short, reach_the_gpu_from_a_pool_that_cannot),
          ONLY_IF(gpu_is_at_hand, refuse_arrays_on_the_wrong_side),
          ONLY_IF(is_resident_and_roomy, refuse_bad_arguments))
