/* Private pools: their layout, their start, and their overflow. */
#include "kernels.h"
#include "suite.h"

#include <inttypes.h>
#include <umpool/detail/batch.h>
#include <umpool/random.h>

static const struct ump_tally_config greed_tallies[GREED_TALLIES] = {
    [WANTED] = { .name = "wanted", .high = 16, .bins = 16 },
    [INTACT] = { .name = "intact" },
    [FIRST] = { .name = "first" },
};

/* A warp's access to members as wide as the alignment is served in parts of 128 bytes. */
CASE(no_two_threads_share_a_bank)
{
    for (uint32_t align = 4; align <= 16; align *= 2) {
        for (uint32_t size = align; size <= 1024; size += align) {
            uint32_t banks = 0, end = 0;

            for (uint32_t thread = 0; thread < 256; thread++) {
                const uint32_t offset = ump_shared_offset_(thread, size, align);

                if (thread % (128 / align) == 0)
                    banks = 0;
                require(offset >= end && offset % align == 0 && !(banks >> offset / 4 % 32 & 1),
                        "thread %u, with nodes of %u bytes aligned to %u", thread, size, align);
                banks |= 1u << offset / 4 % 32;
                end = offset + size;
            }
        }
    }
}

static void check_greed(struct ump_ensemble_config config, struct greed greed)
{
    struct ump_ensemble **ensemble = new_ensemble();
    uint64_t overflowed = 0, overflows[UMP_OVERFLOWS_LISTED] = { 0 }, counts[16] = { 0 };
    char told[64];

    for (uint64_t trial = 0; trial < config.trials; trial++) {
        struct ump_random random = ump_random_stream(config.seed, trial);
        const uint32_t wanted = ump_random_below(&random, greed.most);

        if (wanted <= config.max_nodes)
            counts[wanted]++;
        else if (overflowed++ < UMP_OVERFLOWS_LISTED)
            overflows[overflowed - 1] = trial;
    }
    snprintf(told, sizeof told, "numbers %" PRIu64 ", %" PRIu64, overflows[0], overflows[1]);
    assert_ok(thread_beads(&config, greed, ensemble));
    assert_refused(ump_ensemble_run(*ensemble), UMP_ERR_FULL, told, "raise max_nodes");

    const struct ump_ensemble_info info = info_of(*ensemble);
    const struct ump_tally first = tally_of(*ensemble, FIRST);

    assert_int_equal(info.finished, config.trials);
    assert_int_equal(info.overflowed, overflowed);
    assert_memory_equal(info.overflows, overflows, sizeof overflows);
    assert_memory_equal(tally_of(*ensemble, WANTED).counts, counts, sizeof counts);
    assert_near(tally_of(*ensemble, INTACT).min, 1, 0);
    assert_int_equal(first.count, greed.records_first ? config.trials - overflowed : 0);
    assert_false(first.max > config.max_nodes);
}

CASE(a_trial_that_overflows_records_nothing)
{
    struct ump_ensemble_config config =
        config_for(memory_of(setting), 5000, greed_tallies, GREED_TALLIES);

    config.max_nodes = 9;
    for (int first = 0; first < 2; first++) {
        /* In batches of 5, some have an overflow and some have none. */
        for (config.batch = 0; config.batch <= 5; config.batch += 5) {
            config.threads = config.batch ? 2 : 0;
            check_greed(config, (struct greed){ 11, first });
        }
        config.batch = 0;
        config.threads = 100;
        check_greed(config, (struct greed){ 200, first });
    }
}

CASE(large_pools_go_to_the_slab)
{
    struct ump_ensemble_config config =
        config_for(memory_of(setting), 700, greed_tallies, GREED_TALLIES);
    struct ump_ensemble **small = new_ensemble(), **large = new_ensemble();

    set_option("UMPOOL_DEVICE_LIMIT", "16M");
    config.max_nodes = 10;
    assert_ok(thread_beads(&config, (struct greed){ 11, false }, small));
    assert_int_equal(info_of(*small).memory, UMP_TRIAL_SHARED);
    config.max_nodes = 1000;
    assert_ok(thread_beads(&config, (struct greed){ 1001, false }, large));
    assert_ok(ump_ensemble_run(*large));
    assert_int_equal(info_of(*large).memory, UMP_TRIAL_SLAB);
    assert_int_equal(info_of(*large).threads, 160); /* a quarter of the limit holds 174 pools */
    assert_int_equal(tally_of(*large, INTACT).count, 700);
    assert_near(tally_of(*large, INTACT).min, 1, 0);
    config.memory = UMP_TRIAL_SHARED;
    assert_refused(thread_beads(&config, (struct greed){ 1, false }, new_ensemble()),
                   UMP_ERR_UNSUPPORTED, "thread_beads", "shared memory cannot hold");
}

static const struct ump_tally_config sum = { .name = "sum" };

/* Beads marked 100, 300, 400 and 600 at refs 1, 3, 4 and 6. */
static struct ump_pool *string_beads(struct ump_list *beads)
{
    struct ump_pool *pool =
        pool_open((struct ump_pool_config)UMP_POOL_CONFIG(struct bead, next), "beads");

    for (ump_ref ref = 1; ref <= 7; ref++)
        assert_int_equal(must_alloc(pool), ref);
    for (ump_ref ref = 1; ref <= 7; ref++) {
        UMP_AT(struct bead, pool, ref)->mark = (uint64_t)100 * ref;
        assert_ok(ref == 2 || ref == 5 || ref == 7 ? ump_free(pool, ref)
                                                   : ump_list_append(pool, beads, ref));
    }
    return pool;
}

CASE(each_trial_starts_from_the_same_list)
{
    struct ump_ensemble_config config = config_for(memory_of(setting), 1001, &sum, 1);
    struct rotation rotation = { .turns = 10 };
    struct ump_ensemble **roomy = new_ensemble(), **full = new_ensemble();

    config.start = string_beads(&rotation.beads);
    config.threads = 40;
    assert_ok(rotate_beads(&config, rotation, full));
    config.max_nodes = 5;
    assert_ok(rotate_beads(&config, rotation, roomy));
    config.max_nodes = 3;
    assert_refused(rotate_beads(&config, rotation, new_ensemble()), UMP_ERR_INVALID, "'beads'",
                   "already has 4 nodes");
    assert_ok(pool_close(config.start));

    assert_ok(ump_ensemble_run(*roomy));
    assert_near(tally_of(*roomy, 0).min, 1400, 0);
    assert_near(tally_of(*roomy, 0).mean, 1400 + 10 * 500, 0);
    assert_near(tally_of(*roomy, 0).max, 1400 + 10 * 1000, 0);
    assert_refused(ump_ensemble_run(*full), UMP_ERR_FULL, "1001 of 1001", "more than 4 nodes");
}

CASE(a_replay_gives_the_trials_pool)
{
    const uint64_t trial = (uint64_t)1 << 40;
    struct ump_ensemble_config config = config_for(memory_of(setting), trial + 1, &sum, 1);
    struct rotation rotation = { .turns = 2 };
    struct ump_ensemble **ensemble = new_ensemble(), **full = new_ensemble();
    const uint64_t marks[] = { [1] = 300 + trial, [4] = 400, [6] = 600, [7] = 100 + trial, 0 };
    struct ump_view view;

    config.start = string_beads(&rotation.beads);
    config.threads = 32;
    assert_ok(rotate_beads(&config, rotation, full));
    config.max_nodes = 6;
    assert_ok(rotate_beads(&config, rotation, ensemble));
    assert_ok(ump_ensemble_replay(*ensemble, 0, &view));
    assert_ok(ump_ensemble_replay(*ensemble, trial, &view));
    for (ump_ref ref = 0; ref < COUNT_OF(marks); ref++)
        assert_int_equal(ump_view_live(view, ref) ? UMP_VIEW_AT(struct bead, view, ref)->mark : 0,
                         marks[ref]);
    assert_int_equal(ump_view_next(view, 7), 1);
    assert_int_equal(tally_of(*ensemble, 0).count, 0);
    assert_refused(ump_ensemble_replay(*ensemble, trial + 1, &view), UMP_ERR_INVALID,
                   "rotate_beads", "there is no trial");
    assert_refused(ump_ensemble_replay(*full, 3, &view), UMP_ERR_FULL, "trial 3", "4 nodes");
    assert_int_equal(view.slots, 7);
}

CASE(a_trials_mistakes_are_named)
{
    const struct ump_ensemble_config config = config_for(memory_of(setting), 100, &sum, 1);
    struct ump_ensemble **frees = new_ensemble(), **records = new_ensemble();

    assert_ok(rotate_beads(&config, (struct rotation){ .stray = 1 << 30 }, frees));
    assert_refused(ump_ensemble_run(*frees), UMP_ERR_INVALID, "trial 0", "frees a node");
    assert_ok(recite(&config, (struct script){ .count = 1, .tallies = 2 }, records));
    assert_refused(ump_ensemble_run(*records), UMP_ERR_INVALID, "trial 0", "a tally beyond");
    assert_int_equal(info_of(*records).finished, 0);
}

CASE(only_a_freed_node_is_taken_for_one)
{
    const struct ump_pool_config beads = UMP_POOL_CONFIG(struct bead, next);
    struct ump_ensemble_config config = config_for(memory_of(setting), 100, &sum, 1);
    struct ump_ensemble **careful = new_ensemble();
    struct rotation rotation = { .beads = UMP_LIST_INIT, .turns = 2 };
    struct ump_view view;

    config.threads = 1;
    config.max_nodes = 2;
    assert_ok(free_unwritten(&config, 0, careful));
    assert_ok(ump_ensemble_run(*careful));
    assert_near(tally_of(*careful, 0).mean, 1, 0);

    config.start = pool_open(beads, "beads");
    ump_list_append(config.start, &rotation.beads, ump_alloc(config.start));
    for (rotation.habit = FREES_TWICE; rotation.habit <= LINKS_FREED; rotation.habit++) {
        struct ump_ensemble **careless = new_ensemble();

        assert_ok(rotate_beads(&config, rotation, careless));
        assert_refused(ump_ensemble_run(*careless), UMP_ERR_INVALID, "trial 0", "a freed node");
        assert_refused(ump_ensemble_replay(*careless, 7, &view), UMP_ERR_INVALID, "trial 7",
                       "a freed node");
    }
}

CASE(a_walk_sees_its_own_edits)
{
    const struct ump_tally_config wrong = { .name = "wrong" };
    struct ump_ensemble_config config = config_for(memory_of(setting), 4096, &wrong, 1);
    struct ump_ensemble **ensemble = new_ensemble();

    config.max_nodes = 16;
    assert_ok(edit_while_walking(&config, 0, ensemble));
    assert_ok(ump_ensemble_run(*ensemble));
    assert_int_equal(tally_of(*ensemble, 0).count, 4096);
    assert_near(tally_of(*ensemble, 0).max, 0, 0);
}

CASE_FILE("pools", ONLY_IF(on_host, no_two_threads_share_a_bank),
          ONLY_IF(in_any_memory, a_trial_that_overflows_records_nothing),
          ONLY_IF(in_auto_memory, large_pools_go_to_the_slab),
          ONLY_IF(in_any_memory, each_trial_starts_from_the_same_list),
          ONLY_IF(in_any_memory, a_replay_gives_the_trials_pool),
          ONLY_IF(in_any_memory, a_trials_mistakes_are_named),
          ONLY_IF(in_any_memory, only_a_freed_node_is_taken_for_one),
          ONLY_IF(in_any_memory, a_walk_sees_its_own_edits))
