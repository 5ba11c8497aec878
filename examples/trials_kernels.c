#include "trials.h"

#include <umpool/trial.h>

#define ITEM(ref) UMP_VIEW_AT(struct item, trial->view, ref)

UMP_TRIAL(bubble_sort, trial, struct item, next, struct shuffle, shuffle)
{
    struct ump_list list = UMP_LIST_INIT;
    uint32_t swaps = 0;

    for (uint32_t i = 0; i < shuffle->length; i++) {
        const ump_ref ref = ump_trial_alloc(trial);

        ITEM(ref)->value = ump_random_below(&trial->random, VALUES);
        ump_view_push(trial->view, &list, ref);
    }
    /* A node in front of the others, so that the first of them is no special case. */
    ump_view_push(trial->view, &list, ump_trial_alloc(trial));
    if (ump_trial_overflowed(trial))
        return;

    /* Each pass carries the greatest of the unsorted values to their end. */
    for (uint32_t unsorted = shuffle->length; unsorted > 1; unsorted--) {
        ump_ref before = list.head, at = ITEM(before)->next;
        uint32_t carried = ITEM(at)->value;

        for (uint32_t i = 1; i < unsorted; i++) {
            const ump_ref next = ITEM(at)->next;
            const uint32_t other = ITEM(next)->value;

            if (carried > other) {
                ITEM(at)->next = ITEM(next)->next;
                ITEM(next)->next = at;
                ITEM(before)->next = next;
                before = next;
                swaps++;
            } else {
                before = at;
                at = next;
                carried = other;
            }
        }
    }
    ump_record_int(trial, SWAPS, swaps);
}
