/* Steps of a legacy program: a map over one list of zones, and then the host uses the list. */
#ifndef BENCH_HOST_STEPS_H
#define BENCH_HOST_STEPS_H

#include "zones.h"

/* Nodes that a step appends or replaces. */
#define FEW_NODES 100

struct host_steps {
    const struct host_step *step;
    struct zones zones;
    struct ump_list list;
    const volatile struct zone *kept; /* to ref 1, from before the first launch */
    uint32_t picks;                   /* of nodes at random, so far */
};

struct host_step {
    void (*use)(struct host_steps *steps);
    unsigned batch; /* steps in a sample */
    bool shuffled;  /* the list is in random order */
};

extern const struct host_step step_read, step_read_kept, step_append, step_replace, step_walk,
    step_walk_shuffled;

/* The next of a fixed sequence of random refs from 1 to `count`. */
static inline ump_ref pick_ref(uint32_t *picks, size_t count)
{
    return 1 + (ump_ref)(scramble(++*picks) % count);
}

/* `policy` is NULL for the default. */
struct host_steps host_steps_create(const struct host_step *step, size_t count, const char *policy,
                                    bool keeps_pointers);

/* A sample of a struct host_steps: seconds a step. */
double host_steps_time(void *state);

/* As race, with the samples that suit the step. */
void host_steps_race(const struct host_step *step, struct contestant *contestants, size_t count);

/* Checks every zone, and destroys the pool. */
void host_steps_finish(struct host_steps *steps);

#endif
