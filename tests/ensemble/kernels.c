#include "kernels.h"

#include <umpool/trial.h>

#define BEAD(ref) UMP_VIEW_AT(struct bead, trial->view, ref)

UMP_TRIAL(recite, trial, struct bead, next, struct script, script)
{
    const uint32_t line = (uint32_t)(trial->number % script->count);

    for (uint32_t tally = 0; tally < script->tallies; tally++) {
        if (script->real)
            ump_record_real(trial, tally, script->reals[line]);
        else
            ump_record_int(trial, tally, script->whole[line]);
    }
}

UMP_TRIAL(draw_each, trial, struct bead, next, int, unused)
{
    struct ump_random *random = &trial->random;

    for (int i = 0; i < 8; i++)
        ump_random_u32(random);
    ump_record_int(trial, DRAW_WORD, ump_random_u32(random));

    /* Scaling without rejection would favour a third of the residues, and a remainder the start. */
    const uint32_t third = ump_random_below(random, THIRDS_BOUND);

    ump_record_int(trial, DRAW_THIRDS, third % 3 * 3 + third / (THIRDS_BOUND / 3));
    ump_record_int(trial, DRAW_WIDE,
                   (ump_random_between(random, -5, WIDE_BOUND - 6) + 5) / (WIDE_BOUND / 12));
    ump_record_int(trial, DRAW_DIE, ump_random_between(random, -2, 3));
    ump_record_real(trial, DRAW_FLOAT, ump_random_float(random));
    ump_record_real(trial, DRAW_DOUBLE, ump_random_double(random));
    ump_record_real(trial, DRAW_NORMAL, ump_random_normal(random));
    ump_record_real(trial, DRAW_NORMAL_FLOAT, ump_random_normal_float(random));
}

UMP_TRIAL_TWO_WAY(thread_beads, trial, struct bead, next, previous, struct greed, greed)
{
    const uint32_t wanted = ump_random_below(&trial->random, greed->most);
    struct ump_list beads = UMP_LIST_INIT;
    uint32_t intact = 0;

    if (greed->records_first)
        ump_record_int(trial, FIRST, wanted);
    for (uint32_t i = 0; i < wanted; i++) {
        const ump_ref ref = ump_trial_alloc(trial);

        BEAD(ref)->mark = trial->number + i;
        BEAD(ref)->weight[0] = BEAD(ref)->weight[1] = ~i;
        ump_view_push(trial->view, &beads, ref);
    }
    for (ump_ref at = beads.tail; at != UMP_NIL; at = BEAD(at)->previous)
        intact += BEAD(at)->mark == trial->number + intact && BEAD(at)->weight[1] == ~intact;
    ump_record_int(trial, WANTED, wanted);
    ump_record_int(trial, INTACT, intact == wanted);
}

UMP_TRIAL(free_unwritten, trial, struct bead, next, int, unused)
{
    const ump_ref first = ump_trial_alloc(trial), second = ump_trial_alloc(trial);

    ump_trial_free(trial, first);
    ump_trial_free(trial, second);
    ump_record_int(trial, 0, ump_trial_alloc(trial) == second);
}

UMP_TRIAL(rotate_beads, trial, struct bead, next, struct rotation, rotation)
{
    struct ump_list beads = rotation->beads;
    int64_t sum = 0;

    for (uint32_t turn = 0; turn < rotation->turns; turn++) {
        const ump_ref fresh = ump_trial_alloc(trial);

        if (fresh == UMP_NIL)
            return;

        const ump_ref first = ump_view_pop(trial->view, &beads);

        BEAD(fresh)->mark = BEAD(first)->mark + trial->number;
        ump_view_append(trial->view, &beads, fresh);
        ump_trial_free(trial, first);
        if (rotation->habit == FREES_TWICE)
            ump_trial_free(trial, first);
        if (rotation->habit == LINKS_FREED)
            BEAD(first)->next = fresh;
    }
    ump_trial_free(trial, rotation->stray);
    UMP_VIEW_FOREACH (const struct bead, bead, trial->view, &beads)
        sum += (int64_t)bead->mark;
    ump_record_int(trial, 0, sum);
}

static UMP_HOST_DEVICE ump_ref marked_bead(struct ump_trial *trial, uint64_t mark)
{
    const ump_ref ref = ump_trial_alloc(trial);

    BEAD(ref)->mark = mark;
    return ref;
}

/* A queue of the marks 1 to 15, as a binary tree. The trial's number gives each its fate. */
UMP_TRIAL(edit_while_walking, trial, struct bead, next, int, unused)
{
    struct ump_list queue = UMP_LIST_INIT, done = UMP_LIST_INIT;
    uint64_t expected = 1, wrong = 0;

    ump_view_append(trial->view, &queue, marked_bead(trial, 1));
    UMP_VIEW_FOREACH (struct bead, bead, trial->view, &queue) {
        const uint64_t mark = bead->mark, fate = trial->number >> mark % 6 * 2 & 3;
        const ump_ref own = UMP_REF(bead);

        wrong += mark != expected++;
        if (expected > 99)
            break;
        if (fate == 3 && ump_view_next(trial->view, own)) {
            ump_view_insert_after(trial->view, &queue, own, marked_bead(trial, 0));
            ump_trial_free(trial, ump_view_remove_after(trial->view, &queue, own));
        }
        if (fate == 1 || fate == 2)
            ump_view_remove(trial->view, &queue, own);
        if (fate == 1)
            ump_trial_free(trial, own);
        if (fate == 2)
            ump_view_append(trial->view, &done, own);
        for (uint64_t child = 2 * mark; child < 2 * mark + 2 && child < 16; child++)
            ump_view_append(trial->view, &queue, marked_bead(trial, child));
    }
    ump_record_int(trial, 0, (int64_t)(wrong + (expected != 16)));
}
