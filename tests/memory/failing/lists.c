/* Workloads of list algorithms. A launch comes first, so that they run on the GPU. */
#include "workloads.h"

#include "tests/fake_cuda/double.h"

#define KEY UMP_FIELD(struct item, key)
#define TOTAL UMP_FIELD(struct item, total)
#define ALL_LISTS UMP_LISTS(world.pool[0], world.lists, LISTS)

static void make_order(void)
{
    make_pool(0, ITEMS);
    STEP_IN_PARTS(stir(world.pool[0], 1));
    STEP(ump_order_create(ALL_LISTS, &world.order));
}

static ump_status ask_order(uint32_t rank, uint32_t answers[3])
{
    if ((answers[0] = ump_order_nth(world.order, rank)) == UMP_NIL ||
        (answers[1] = ump_order_rank(world.order, rank)) == UMP_NO_RANK ||
        (answers[2] = ump_order_list_of(world.order, rank)) == UMP_NO_RANK)
        return ump_last_error();
    return UMP_OK;
}

static ump_status nth(uint32_t rank, ump_ref *ref)
{
    *ref = ump_order_nth(world.order, rank);
    return *ref == UMP_NIL ? ump_last_error() : UMP_OK;
}

/* Whether the order still matches the lists. */
static void sample_order(void)
{
    ump_ref ref;

    STEP(nth(ITEMS / 3, &ref));
    result(&ref, sizeof ref);
}

void orders(void)
{
    uint32_t answers[3] = { 0 };

    make_order();
    STEP(ask_order(100, answers));
    result(answers, sizeof answers);
    STEP(add_rank(world.order, UMP_USES(UMP_UPDATES(world.pool[0])), 3));
    STEP(ump_order_update(world.order));
    sample_order();
}

void scans(void)
{
    uint32_t sums[LISTS], counts[8], rank;

    make_order();
    STEP(ump_scan(world.order, UMP_INCLUSIVE, UMP_SUM, VALUE, VALUE));
    STEP(ump_reduce(world.order, UMP_MAXIMUM, VALUE, sums, sizeof sums));
    result(sums, sizeof sums);
    STEP(ump_histogram(world.order, VALUE, 0, 1e9, 8, counts, NULL));
    result(counts, sizeof counts);
    STEP(ump_find_if(world.order, 10, multiple_of(7), &rank));
    result(&rank, sizeof rank);
}

void arrays(void)
{
    uint32_t values[ITEMS];

    faults_pause(true);
    cudaMalloc(&world.card, sizeof values);
    cudaStreamCreateWithFlags(&world.stream, cudaStreamNonBlocking);
    faults_pause(false);

    const struct ump_column out[] = { UMP_HOST_COLUMN(struct item, value, values),
                                      UMP_DEVICE_COLUMN(struct item, key, world.card) };
    const struct ump_column in[] = { UMP_HOST_COLUMN(struct item, total, values),
                                     UMP_DEVICE_COLUMN(struct item, value, world.card) };

    make_order();
    STEP(ump_to_arrays(world.order, out, 2, ITEMS, world.stream));
    result(values, sizeof values);
    STEP_IN_PARTS(ump_from_arrays(world.order, in, 2, ITEMS, world.stream));
}

void sorting(void)
{
    uint32_t passed;

    make_order();
    STEP_IN_PARTS(ump_order_sort(world.order, VALUE, UMP_ASCENDING));
    STEP_IN_PARTS(ump_order_reverse(world.order));
    STEP_IN_PARTS(ump_order_partition(world.order, multiple_of(3), &passed));
    result(&passed, sizeof passed);
    sample_order();
}

void grouping(void)
{
    struct ump_list removed = UMP_LIST_INIT;

    make_pool(0, ITEMS);
    STEP_IN_PARTS(stir(world.pool[0], 1));
    STEP_IN_PARTS(ump_group(ALL_LISTS, KEY, &world.order));
    STEP_IN_PARTS(ump_order_remove_if(world.order, multiple_of(3), &removed));
    result(&removed, sizeof removed);
    STEP_IN_PARTS(ump_order_regroup(world.order, TOTAL));
    sample_order();
}

void compaction(void)
{
    uint32_t count;

    make_order();
    STEP_IN_PARTS(ump_order_free_if(world.order, multiple_of(3)));
    STEP_IN_PARTS(ump_order_compact(world.order, &world.moves));

    const ump_ref *moves = ump_moves_array(world.moves, &count);

    result(moves, count * sizeof *moves);
    make_pool(1, ITEMS);
    STEP(ump_free(world.pool[1], ITEMS - 40));
    STEP(UMP_ADD_LINK(world.pool[1], struct item, partner, world.pool[1]));
    ump_moves_destroy(world.moves);
    world.moves = NULL;
    STEP_IN_PARTS(ump_pool_compact(world.pool[1], &world.moves));
}
