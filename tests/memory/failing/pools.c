/* Workloads of launches and brackets. */
#include "workloads.h"

#include "tests/fake_cuda/double.h"

/* Just enough to be worth page-locking. */
#define LARGE_ITEMS ((2 << 20) / sizeof(struct item) + 1)

ump_status create_pool(size_t index)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct item, next);

    return ump_pool_create(&config, &world.pool[index]);
}

static ump_status fill(size_t index, size_t count)
{
    static ump_ref refs[LARGE_ITEMS];
    struct ump_pool *pool = world.pool[index];
    struct ump_view view;
    ump_status status = ump_host_view(pool, UMP_READ_WRITE, &view);

    if (status || (status = ump_alloc_many(pool, count, refs)))
        return status;
    for (size_t i = 0; i < count; i++) {
        const ump_ref ref = refs[i * 7 % count], partner = refs[i / 2];

        *UMP_AT(struct item, pool, ref) = (struct item){ .value = ref * 2654435761u >> 12,
                                                         .key = ref % LISTS,
                                                         .partner = partner };
        if (index == 0)
            expect(!ump_list_append(pool, &world.lists[i % LISTS], ref), "a node is not linked");
    }
    return UMP_OK;
}

void make_pool(size_t index, size_t count)
{
    STEP(create_pool(index));
    STEP(fill(index, count));
}

static ump_status stir_on_host(struct ump_pool *pool, ump_ref ref)
{
    struct item *item = UMP_AT(struct item, pool, ref);

    if (!item)
        return ump_last_error();
    item->value = item->value * 17 + 1;
    return UMP_OK;
}

static void add_up(struct ump_pool *pool)
{
    double sum;

    STEP(ump_sum(pool, VALUE, &sum));
    result(&sum, sizeof sum);
}

void start_up(void)
{
    struct ump_system_info system;

    STEP(ump_get_system(&system));
    make_pool(0, ITEMS);
    STEP_IN_PARTS(stir(world.pool[0], 1));
}

void launches(void)
{
    struct item item;

    make_pool(0, ITEMS);
    STEP_IN_PARTS(stir(world.pool[0], 1));
    STEP(ump_node_read(world.pool[0], 5, &item));
    result(&item, sizeof item);
    STEP(stir_on_host(world.pool[0], 7));
    STEP(visit(world.pool[0], 0));
    STEP_IN_PARTS(stir(world.pool[0], 2));
    STEP(ump_node_write(world.pool[0], 9, &item));
    add_up(world.pool[0]);
}

/* Under its limit only one pool fits, so they push each other out, and `blend` must map one. */
void eviction(void)
{
    make_pool(0, ITEMS);
    make_pool(1, ITEMS);
    STEP_IN_PARTS(stir(world.pool[0], 1));
    STEP_IN_PARTS(stir(world.pool[1], 2));
    STEP(blend(UMP_USES(UMP_UPDATES(world.pool[0]), UMP_READS(world.pool[1])), 3));
    STEP(fill(1, 64));
    STEP_IN_PARTS(stir(world.pool[1], 4));
    STEP(ump_pool_reset(world.pool[1]));
}

void large_pool(void)
{
    make_pool(0, LARGE_ITEMS);
    STEP_IN_PARTS(stir(world.pool[0], 1));
    STEP(stir_on_host(world.pool[0], 7));
}

static void own_kernel(const void *payload)
{
    const struct ump_view *view = payload;

    for (ump_ref ref = 1; ref < view[0].slots; ref++)
        UMP_VIEW_AT(struct item, view[0], ref)->value +=
            UMP_VIEW_AT(const struct item, view[1], ref)->value;
}

static ump_status lend(struct ump_pool *written, struct ump_pool *read)
{
    struct ump_bracket bracket;
    const ump_status status =
        ump_begin(&bracket, UMP_USES(UMP_UPDATES(written), UMP_READS(read)), world.stream);

    if (status)
        return status;
    faults_pause(true);
    dbl_launch(world.stream, "own", own_kernel, bracket.view, sizeof bracket.view, NULL, 0);
    faults_pause(false);
    return ump_end(&bracket);
}

void brackets(void)
{
    faults_pause(true);
    cudaStreamCreateWithFlags(&world.stream, cudaStreamNonBlocking);
    faults_pause(false);
    make_pool(0, ITEMS);
    make_pool(1, ITEMS);
    STEP_IN_PARTS(lend(world.pool[0], world.pool[1]));
    STEP_IN_PARTS(stir(world.pool[1], 1));
    STEP_IN_PARTS(lend(world.pool[1], world.pool[0]));
    STEP(stir_on_host(world.pool[1], 7));
    STEP_IN_PARTS(lend(world.pool[0], world.pool[1]));
}

void breeding(void)
{
    uint64_t count;

    make_pool(0, ITEMS);
    STEP_IN_PARTS(stir(world.pool[0], 1));
    STEP(breed(UMP_USES(UMP_ALLOCATES(world.pool[0], ITEMS)), 8));
    STEP(breed(UMP_USES(UMP_ALLOCATES(world.pool[0], ITEMS)), 11));
    STEP(ump_pool_count(world.pool[0], &count));
    result(&count, sizeof count);
    STEP(ump_free(world.pool[0], 6));
    add_up(world.pool[0]);
    STEP(breed(UMP_USES(UMP_ALLOCATES(world.pool[0], ITEMS)), 13));
}
