/* A loop of maps and scans that changes no link, against what its two halves cost alone. */
#include "bench/beads.h"
#include "bench/groups.h"
#include "config.h"

#define STEPS 8

/* Seconds a step. Either chain may be NULL, to leave its half out. */
static double time_steps(const struct chain *mapped, const struct chain *scanned)
{
    const double start = now();

    for (uint32_t step = 0; step < STEPS; step++) {
        if (mapped)
            must(draw_keys(mapped->pool, step));
        if (scanned)
            must(ump_scan(scanned->order, UMP_INCLUSIVE, UMP_SUM, UMP_FIELD(struct bead, amount),
                          UMP_FIELD(struct bead, balance)));
    }
    must(ump_wait());
    return (now() - start) / STEPS;
}

struct pair {
    struct chain *ranked, *unranked;
};

static double time_loop(void *state)
{
    const struct pair *pair = state;

    return time_steps(pair->ranked, pair->ranked);
}

/* No order makes this map watch the links, and nothing makes this scan doubt its order. */
static double time_halves(void *state)
{
    const struct pair *pair = state;

    return time_steps(pair->unranked, NULL) + time_steps(NULL, pair->ranked);
}

static void check_keys(const struct chain *chain)
{
    uint64_t expected = 0;
    double sum;

    for (uint32_t i = 0; i < chain->count; i++)
        expected += key_at(i, STEPS - 1);
    must(ump_sum(chain->pool, UMP_FIELD(struct bead, key), &sum));
    if (sum != (double)expected)
        fail("wrong result: %zu keys sum to %.0f", chain->count, sum);
}

static void run(size_t count, bool shuffled)
{
    struct pair pair = { beads_create(count, shuffled), beads_create(count, shuffled) };
    struct contestant both[] = {
        { .name = "the two alone", .run = time_halves, .state = &pair },
        { .name = "a map, then a scan", .run = time_loop, .state = &pair },
    };

    chain_rank(pair.ranked);
    race(both, COUNT_OF(both), 1, settings.repeats);
    chain_check(pair.ranked, CHECK_BALANCES);
    check_keys(pair.ranked);
    check_keys(pair.unranked);
    report_times(chain_title(shuffled ? "a map, then a scan, random order"
                                      : "a map, then a scan, slot order",
                             count),
                 settings.backend, &both[1], &both[0], AT_MOST(1.3));
    beads_destroy(pair.ranked);
    beads_destroy(pair.unranked);
}

void group_scan(void)
{
    if (settings.no_gpu)
        report_skip("against a copy on the GPU", settings.no_gpu);
#if UMP_HAVE_CUDA
    else
        scan_against_copies();
#endif
    for (unsigned i = 0; i < 2; i++) {
        run(chain_size(i), false);
        run(chain_size(i), true);
    }
}
