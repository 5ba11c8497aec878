/* One trial: fill a list with random values, bubble-sort it by relinking, and count the swaps. */
#pragma once

#include <umpool.h>

#define VALUES 100

struct item {
    uint32_t value;
    ump_ref next;
};

struct shuffle {
    uint32_t length;
};

enum {
    SWAPS /* the index of the tally */
};

UMP_DECLARE_TRIAL(bubble_sort, struct shuffle);
