/* Workloads that keep their work in a file. Whatever fails, the file must stay good. */
#include "workloads.h"

#include "tests/ensemble/dice.h"
#include "tests/fake_cuda/double.h"
#include "tests/support/folder.h"
#include <string.h>
#include <unistd.h>

#define CHECKPOINT "run.ck"
#define POOL_FILE "saved.pools"

static ump_status create_dice(enum ump_trial_memory memory)
{
    struct ump_ensemble_config config = dice_config();

    config.trials = 120;
    config.batch = config.threads = 40;
    config.memory = memory;
    ump_ensemble_destroy(world.ensemble);
    return dice(&config, DICE_CAST, &world.ensemble);
}

static ump_status run_dice(uint64_t until)
{
    struct ump_run_config config = UMP_RUN_CONFIG;

    config.checkpoint = CHECKPOINT;
    config.checkpoint_seconds = config.progress_seconds = 0;
    config.progress = stop_after;
    config.progress_data = &until;
    config.bar = false;

    const ump_status status = ump_ensemble_run_with(world.ensemble, &config);

    return status == UMP_ERR_STOPPED ? UMP_OK : status;
}

/* The second tally has each trial's number, in quarters from -100. */
static void check_dice(void)
{
    struct ump_tally faces, numbers;

    expect(!ump_ensemble_tally(world.ensemble, 0, &faces) &&
               !ump_ensemble_tally(world.ensemble, 1, &numbers) && faces.count == 120 &&
               numbers.count == 120 && numbers.mean == 119 / 8.0 - 100,
           "a trial is missing, or counted twice");
    result(&faces.mean, sizeof faces.mean);
}

void ensemble(void)
{
    struct ump_view view;

    STEP(create_dice(UMP_TRIAL_AUTO));
    STEP(run_dice(40));
    STEP(create_dice(UMP_TRIAL_SLAB));
    STEP(run_dice(UINT64_MAX));
    check_dice();
    STEP(ump_ensemble_replay(world.ensemble, 3, &view));
}

void salvage_checkpoint(void)
{
    dbl_reset(NULL);
    expect(!create_dice(UMP_TRIAL_HOST) && !run_dice(UINT64_MAX), "the checkpoint is spoilt");
    check_dice();
    ump_ensemble_destroy(world.ensemble);
    world.ensemble = NULL;
    expect(!ump_shutdown() && !unlink(CHECKPOINT) && !count_files(), "a file is left behind");
}

static uint32_t saves_made;

static ump_status save_or_load(bool saves, uint32_t *number)
{
    const struct ump_item items[] = { UMP_ITEM_POOL("items", world.pool[0]),
                                      UMP_ITEM_LISTS("lists", world.pool[0], world.lists, LISTS),
                                      UMP_ITEM_DATA("number", number, sizeof *number) };

    return (saves ? ump_save : ump_load)(POOL_FILE, items, sizeof items / sizeof *items);
}

void save_and_load(void)
{
    uint32_t number = 0;

    make_pool(0, ITEMS);
    STEP(UMP_ADD_LINK(world.pool[0], struct item, partner, world.pool[0]));
    for (uint32_t next = 1; next <= 2; saves_made = next++) {
        STEP_IN_PARTS(stir(world.pool[0], next));
        STEP(save_or_load(true, &next));
    }
    STEP_IN_PARTS(stir(world.pool[0], 3));
    STEP(ump_pool_reset(world.pool[0]));
    memset(world.lists, 0, sizeof world.lists);
    STEP(save_or_load(false, &number));
    result(&number, sizeof number);
    STEP_IN_PARTS(stir(world.pool[0], 4));
}

void salvage_pool_file(void)
{
    uint32_t number = 0;

    dbl_reset(NULL);
    if (saves_made) {
        expect(!create_pool(0) && !save_or_load(false, &number) && number == saves_made,
               "the file is not that of the last save to succeed");
        expect(!ump_pool_destroy(world.pool[0]) && !ump_shutdown() && !unlink(POOL_FILE),
               "cannot clean up");
    }
    expect(!count_files(), "a file is left behind");
    world = (struct world){ 0 };
    saves_made = 0;
}
