#include "trials_kernels.h"

#include <umpool/trial.h>

#define ITEM(ref) UMP_VIEW_AT(struct item, trial->view, ref)

UMP_TRIAL(sort_by_primitives, trial, struct item, next, struct shuffle, shuffle)
{
    const struct ump_view pool = trial->view;
    struct ump_list list = UMP_LIST_INIT;
    uint32_t swaps = 0;

    for (uint32_t i = 0; i < shuffle->length; i++) {
        const ump_ref ref = ump_trial_alloc(trial);

        ITEM(ref)->value = ump_random_below(&trial->random, VALUES);
        ump_view_push(pool, &list, ref);
    }
    for (uint32_t unsorted = shuffle->length; unsorted > 1; unsorted--) {
        ump_ref before = UMP_NIL, at = list.head;

        for (uint32_t i = 1; i < unsorted; i++) {
            const ump_ref next = ump_view_next(pool, at);

            if (ITEM(at)->value > ITEM(next)->value) {
                ump_view_insert_after(pool, &list, before, ump_view_remove_after(pool, &list, at));
                before = next;
                swaps++;
            } else {
                before = at;
                at = next;
            }
        }
    }
    ump_record_int(trial, SWAPS, swaps);
}
