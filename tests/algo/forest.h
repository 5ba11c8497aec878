/* Seeded lists of many shapes in one pool, and the same lists as plain arrays. */
#pragma once

#include <umpool.h>

struct leaf {
    ump_ref next, previous;
    uint32_t id; /* its ref when it was planted */
    int32_t i32;
    uint32_t u32;
    float f32;
    int64_t i64;
    uint64_t u64;
    double f64;
};

struct trunk {
    uint32_t id;
    struct ump_list leaves;
};

/* What a UMP_ALONG knew of a leaf. They are in a pool of their own, by the leaf's ref. */
struct sighting {
    uint32_t visits, rank, list, position;
    ump_ref previous, next, mirrored;
};

UMP_DECLARE_EACH(leave_alone, const struct leaf, int);
UMP_DECLARE_ALONG(sight, const struct leaf, int);
UMP_DECLARE_ALONG(number, struct leaf, uint32_t);

#ifndef __CUDACC__
#include "tests/support/conformance.h"

struct forest_shape {
    uint32_t nodes, lists;
    uint32_t holes, strays; /* free slots, and live nodes in no list whose links are rubbish */
    bool in_slot_order;
    bool one_long; /* the first list has half of the nodes */
    bool back_links;
    bool owned; /* the heads are in trunks, some of which are free */
};

struct forest {
    struct forest_shape shape;
    struct ump_pool *leaves, *trunks;
    struct ump_lists lists;
    uint32_t list_count; /* as an order counts them */

    /* The model: list i is nth[starts[i]] up to nth[starts[i + 1]] */
    ump_ref *nth;
    uint32_t *starts;
};

/* Numbers are small, so that sums are exact. A launch has put the pool wherever its policy does. */
struct forest forest_plant(const struct setting *setting, struct forest_shape shape);

/* Calls `check` on the usual shapes, from no list to a few thousand nodes. */
void forest_each(const struct setting *setting, void (*check)(struct forest *forest));

/* Closes its pools. */
void forest_fell(struct forest *forest);

/* An order of its lists, which the caller destroys. */
struct ump_order *forest_order(const struct forest *forest);

/* NULL for a trunk that is free. */
struct ump_list *forest_list(const struct forest *forest, uint32_t list);

/* These compare the model with the order's answers; and with the links, heads and tails. */
void forest_check_order(const struct forest *forest, struct ump_order *order);
void forest_check_links(const struct forest *forest);
#endif
