/* The state that version-1.pools holds. It has every kind of item and link. */
#pragma once

#include "tests/support/fixture.h"

struct town {
    uint64_t people;
    ump_ref next, previous;
    struct ump_list roads;
};

struct road {
    ump_ref next, to;
    uint32_t length;
};

#define SAMPLE_ITEMS 7

struct sample {
    struct ump_pool *towns, *roads, *spare;
    struct ump_list regions[3];
    ump_ref capitals[2];
    uint64_t step;
    struct ump_item items[SAMPLE_ITEMS];
};

/* Empty pools with no declared links, and arrays that hold a mark. */
void sample_open(struct sample *sample);
void sample_fill(struct sample *sample);

void sample_assert_filled(struct sample *sample);
void sample_assert_untouched(struct sample *sample);
