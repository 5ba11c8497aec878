/* From what the user asks for to an ensemble. These end the program if that cannot be done. */
#pragma once

#include "disks.h"

struct request {
    uint32_t disks;
    double packing;
    uint64_t settling_moves, moves;
    uint64_t replicas, seed;
};

struct model plan_model(const struct request *request);

/* Where disk `index`, counted from 0, starts. */
struct point starting_point(uint32_t disks, uint32_t index);

struct ump_ensemble *create_replicas(const struct request *request, const struct model *model);
