/*
 * The model test: a seeded history of steps on two pools, beside plain arrays, in each setting of
 * the conformance suite. TEST_STEPS is the length of each history, and TEST_SEED picks others.
 * Its saves wait for the disk, so give a long run a TMPDIR in memory.
 */
#include "steps.h"

#include "tests/support/folder.h"
#include <inttypes.h>
#include <stdio.h>

#define USUAL_STEPS 1000

static uint64_t agreed;

/* Set while a history runs, and so still set after one has failed. */
static const char *running;
static uint64_t position;

static void end_history(void)
{
    if (running) {
        printf("# that failure was at step %" PRIu64 ", %s\n", position, running);
        remove_folder(NULL);
    }
    running = NULL;
}

__attribute__((destructor)) static void tell_total(void)
{
    end_history();
    printf("# %" PRIu64 " steps agreed with the model\n", agreed);
}

static uint64_t count_steps(void)
{
    const char *text = getenv("TEST_STEPS");
    char *end = NULL;
    const long long count = text ? strtoll(text, &end, 10) : USUAL_STEPS;

    require(count > 0 && !(end && *end), "TEST_STEPS must be a positive whole number");
    return (uint64_t)count;
}

static const struct step *choose(struct world *world, const struct side *side)
{
    static unsigned total;
    const struct step *step;

    if (!total)
        for (step = steps; step->weight; step++)
            total += step->weight;
    do {
        step = steps;
        for (unsigned lot = random_below(&world->seed, total); lot >= step->weight; step++)
            lot -= step->weight;
    } while (step->needs_nodes && !side->plain.count);
    return step;
}

CASE(pools_match_plain_arrays)
{
    struct world *world = scratch(1, sizeof *world);
    const uint64_t count = count_steps();

    end_history();
    assert_int_equal(enter_new_folder(NULL), 0);
    position = 0;
    running = "the start";
    world_open(world, setting);
    while (position++ < count) {
        struct side *side = &world->side[random_below(&world->seed, 2)];
        const struct step *step = choose(world, side);

        running = step->name;
        step->run(side);
    }
    running = "the end";
    world_check(world);
    running = NULL;
    assert_int_equal(remove_folder(NULL), 0);
    agreed += count;
}

CASE_FILE("model", ALWAYS(pools_match_plain_arrays))
