/* Builds owners and items, with a record of them in plain arrays. */
#pragma once

#include "linked.h"
#include "tests/support/conformance.h"

/* Refs run from 1 in both pools. An item's list is in the order of its refs. */
struct family {
    struct ump_pool *owners, *items;
    uint32_t owner_count, item_count;
    struct item *record; /* by ref: its value, below 1000, and its owner */
};

/* If there are several owners, the last has no items. */
struct family family_build(const struct setting *setting, uint32_t owners, uint32_t items,
                           bool back_link);

/* These fail the test rather than give NULL. */
const struct owner *owner_at(const struct family *family, ump_ref ref);
const struct item *item_at(const struct family *family, ump_ref ref);

/* Launches add_to_values, and changes the record to match. */
void family_add(struct family *family, int32_t amount);

/* Compares the totals in `owners`, which is the family's own pool or a copy, with the record. */
void family_check_totals(const struct family *family, struct ump_pool *owners, int64_t start);
