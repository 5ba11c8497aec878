/* Several host threads at once. */
#include "tests/support/threads.h"
#include "family.h"
#include "model.h"

#include <string.h>

#define ROUNDS 3

/* Even threads read their share of the nodes, and odd ones change theirs. */
static const char *touch_share(unsigned index, void *context)
{
    const struct model *model = context;

    for (ump_ref ref = 1 + index; ref < model->end; ref += THREADS) {
        const uint32_t *node = index % 2 ? UMP_AT(uint32_t, model->pool, ref)
                                         : UMP_AT(const uint32_t, model->pool, ref);

        if (!node || memcmp(node, model_node(model, ref), model->shape->size))
            return "a node was missing or stale";
        if (index % 2)
            *UMP_AT(uint32_t, model->pool, ref) = *model_node(model, ref) = ref;
    }
    return NULL;
}

CASE(ask_for_pointers_at_once)
{
    struct model *model = model_filled(setting, 2500, 2500);

    for (int round = 0; round < ROUNDS; round++) {
        model_map(model);
        run_threads(touch_share, model);
    }
    assert_int_equal(stats_of(model->pool).host_turns, uses_backend(setting, "host") ? 0 : ROUNDS);
    model_map(model);
    model_check(model);
}

static const char *replace_share(unsigned index, void *context)
{
    const struct family *family = context;

    for (ump_ref old = 1 + index; old <= family->item_count; old += THREADS) {
        const ump_ref ref = ump_alloc(family->items);

        if (ref == UMP_NIL)
            return "ump_alloc failed";
        *UMP_AT(struct item, family->items, ref) = *UMP_AT(const struct item, family->items, old);
        if (ump_free(family->items, old) != UMP_OK)
            return "ump_free failed";
    }
    return NULL;
}

CASE(allocate_and_free_at_once_after_a_launch)
{
    struct family family = family_build(setting, 1, 1000, false);
    double expected = 0;

    family_add(&family, 1);
    run_threads(replace_share, &family);
    family_add(&family, 2);
    for (ump_ref ref = 1; ref <= family.item_count; ref++)
        expected += family.record[ref].value;
    assert_int_equal(count_of(family.items), family.item_count);
    assert_true(sum_of(family.items, UMP_FIELD(struct item, value)) == expected);
}

static const char *launch_on_own_pool(unsigned index, void *context)
{
    struct model *model = ((struct model **)context)[index];

    for (uint32_t salt = 0; salt < ROUNDS; salt++) {
        const uint32_t *node;

        if (model->shape->stir(model->pool, salt) != UMP_OK)
            return "a launch failed";
        model_expect(model, salt);
        if (salt != index)
            continue;
        /* Another thread's launch may evict the pool, but not spoil the pointer. */
        node = UMP_AT(const uint32_t, model->pool, 77);
        if (!node || *node != *model_node(model, 77))
            return "a node was missing or stale";
    }
    return ump_wait() == UMP_OK ? NULL : "ump_wait failed";
}

/* Under the limit, the pools do not all fit. */
CASE(launch_on_their_own_pools)
{
    const uint32_t count = setting->limited ? 6500 : 500;
    struct model *models[THREADS];

    for (unsigned i = 0; i < THREADS; i++)
        models[i] = model_filled(setting, count, count + i);
    run_threads(launch_on_own_pool, models);
    for (unsigned i = 0; i < THREADS; i++)
        model_check(models[i]);
}

struct sharing {
    struct family family;
    struct ump_pool *owners[THREADS];
};

static const char *launch_on_shared_items(unsigned index, void *context)
{
    const struct sharing *sharing = context;
    struct ump_pool *own = sharing->owners[index];

    for (int round = 0; round <= ROUNDS; round++) {
        const struct owner *last;

        if (total_lists(UMP_USES(UMP_UPDATES(own), UMP_READS(sharing->family.items)), round))
            return "a launch failed";
        last = UMP_AT(const struct owner, own, sharing->family.owner_count);
        if (!last || last->total != round)
            return "a node was missing or stale";
    }
    return NULL;
}

CASE(share_a_pool_that_they_only_read)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct owner);
    struct sharing sharing = { .family = family_build(setting, 40, 1000, false) };

    for (unsigned i = 0; i < THREADS; i++) {
        struct ump_pool *own = sharing.owners[i] = pool_open(config, NULL);

        for (ump_ref ref = 1; ref <= sharing.family.owner_count; ref++)
            assert_ok(ump_node_write(own, must_alloc(own), owner_at(&sharing.family, ref)));
    }
    family_add(&sharing.family, 5);
    run_threads(launch_on_shared_items, &sharing);
    for (unsigned i = 0; i < THREADS; i++)
        family_check_totals(&sharing.family, sharing.owners[i], ROUNDS);
}

CASE_FILE("threads", ALWAYS(ask_for_pointers_at_once),
          ALWAYS(allocate_and_free_at_once_after_a_launch), ALWAYS(launch_on_their_own_pools),
          ALWAYS(share_a_pool_that_they_only_read))
