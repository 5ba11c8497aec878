/* The steps of the model test. Each does one thing to a pool and to its plain arrays. */
#pragma once

#include "plain.h"
#include "tests/support/conformance.h"

struct side {
    struct ump_pool *pool;
    struct bead *first; /* a pointer to slot 1, kept for as long as the pool */
    struct ump_list lists[LISTS];
    struct plain plain, saved;
    struct side *other;
    struct world *world;
};

struct world {
    const struct setting *setting;
    uint64_t seed;
    bool has_file;
    struct side side[2];
};

struct step {
    const char *name;
    void (*run)(struct side *side);
    unsigned weight;
    bool needs_nodes;
};

/* Ends with a weight of 0. */
extern const struct step steps[];

/* The world starts as all zeros. It saves into the working folder. */
void world_open(struct world *world, const struct setting *setting);
void world_check(struct world *world);
