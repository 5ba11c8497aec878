/* UMP_TEAM. */
#include "teams.h"
#include "tests/support/conformance.h"

#define SLABS 70

static uint32_t first_value(ump_ref ref, uint32_t i)
{
    return ref * 1000 + i;
}

/* Every fifth is freed again. Lengths run from 0 to the most. */
static struct ump_pool *open_slabs(uint32_t count)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct slab);
    struct ump_pool *slabs = pool_open(config, "slabs");

    for (uint32_t made = 0; made < count; made++) {
        const ump_ref ref = must_alloc(slabs);
        struct slab *slab = UMP_AT(struct slab, slabs, ref);

        *slab = (struct slab){ .length = made * 100 % (SLAB_VALUES + 1) };
        for (uint32_t i = 0; i < SLAB_VALUES; i++)
            slab->value[i] = first_value(ref, i);
    }
    for (ump_ref ref = 5; ref < count; ref += 5)
        assert_ok(ump_free(slabs, ref));
    return slabs;
}

__attribute__((no_sanitize_address)) static uint32_t arrivals_at_free(const struct slab *slab)
{
    return slab->arrivals;
}

static void check_reversal(const struct setting *setting, uint32_t count,
                           ump_status (*reverse)(struct ump_uses, uint32_t), uint32_t gpu_threads)
{
    const uint32_t team = on_real_gpu(setting) ? gpu_threads : 1;
    struct ump_pool *slabs = open_slabs(count);
    struct ump_view view;

    assert_ok(reverse(UMP_USES(UMP_UPDATES(slabs)), 7));
    assert_ok(ump_host_view(slabs, UMP_READ, &view));
    for (ump_ref ref = 1; ref <= count; ref++) {
        const struct slab *slab = UMP_VIEW_AT(const struct slab, view, ref);

        if (!ump_view_live(view, ref)) {
            assert_int_equal(arrivals_at_free(slab), 0);
            continue;
        }
        assert_int_equal(slab->team, team);
        assert_int_equal(slab->arrivals, team);
        assert_int_equal(slab->index_sum, team * (team - 1) / 2);
        for (uint32_t i = 0; i < SLAB_VALUES; i++)
            assert_int_equal(slab->value[i], i < slab->length
                                                 ? first_value(ref, slab->length - 1 - i) + 7
                                                 : first_value(ref, i));
    }
    assert_ok(pool_close(slabs));
}

CASE(of_any_size_visit_each_live_node_once)
{
    check_reversal(setting, SLABS, reverse_by_1, 1);
    check_reversal(setting, SLABS, reverse_by_50, 50);
    check_reversal(setting, SLABS, reverse_by_1024, 1024);
}

CASE(over_no_nodes_one_and_many)
{
    check_reversal(setting, 0, reverse_by_50, 50);
    check_reversal(setting, 1, reverse_by_50, 50);
    if (setting->index % 8 == 0)
        check_reversal(setting, 3000, reverse_by_50, 50);
}

CASE(use_other_pools_and_allocate)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(uint32_t);
    struct ump_pool *slabs = open_slabs(SLABS), *totals = pool_open(config, "totals");

    assert_ok(total_slabs(UMP_USES(UMP_UPDATES(slabs), UMP_ALLOCATES(totals, SLABS)), 0));
    assert_int_equal(count_of(totals), count_of(slabs));
    for (ump_ref ref = 1; ref <= SLABS; ref++) {
        if (!ump_is_live(slabs, ref))
            continue;

        const struct slab *slab = UMP_AT(const struct slab, slabs, ref);
        uint32_t total = ref;

        for (uint32_t i = 0; i < slab->length; i++)
            total += first_value(ref, i);
        assert_int_equal(*UMP_AT(const uint32_t, totals, slab->total), total);
    }
}

CASE(that_write_need_the_right_to)
{
    struct ump_pool *slabs = open_slabs(1);

    assert_refused(reverse_by_50(UMP_USES(UMP_READS(slabs)), 0), UMP_ERR_INVALID, "slabs", "const");
    assert_status(ump_wait(), UMP_ERR_INVALID);
}

CASE_FILE("teams", ALWAYS(of_any_size_visit_each_live_node_once),
          ALWAYS(over_no_nodes_one_and_many), ALWAYS(use_other_pools_and_allocate),
          ALWAYS(that_write_need_the_right_to))
