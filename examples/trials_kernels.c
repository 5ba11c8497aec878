#include "trials.h"

#include <umpool/trial.h>

static UMP_HOST_DEVICE uint32_t value_of(struct ump_view pool, ump_ref ref)
{
    return UMP_VIEW_AT(const struct item, pool, ref)->value;
}

UMP_TRIAL(bubble_sort, trial, struct item, next, struct shuffle, shuffle)
{
    const struct ump_view pool = trial->view;
    struct ump_list list = UMP_LIST_INIT;
    uint32_t swaps = 0;

    for (uint32_t i = 0; i < shuffle->length; i++) {
        const ump_ref ref = ump_trial_alloc(trial);

        if (ref == UMP_NIL)
            return;
        UMP_VIEW_AT(struct item, pool, ref)->value = ump_random_below(&trial->random, VALUES);
        ump_view_append(pool, &list, ref);
    }

    /* Each pass carries the greatest of the unsorted values to their end. */
    for (uint32_t unsorted = shuffle->length; unsorted > 1; unsorted--) {
        ump_ref before = UMP_NIL, at = list.head;

        for (uint32_t i = 1; i < unsorted; i++) {
            const ump_ref next = ump_view_next(pool, at);

            if (value_of(pool, at) > value_of(pool, next)) {
                ump_view_insert_after(pool, &list, before, ump_view_remove_after(pool, &list, at));
                swaps++;
            } else {
                before = at;
                at = next;
                continue;
            }
            before = next;
        }
    }
    ump_record_int(trial, SWAPS, swaps);
}
