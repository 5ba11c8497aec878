/* The heap against glibc and mimalloc, with blocks of 16 to 256 bytes. A process a sample. */
#include "bench/child.h"
#include "bench/groups.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MEGABYTE 1e6

struct workload {
    const char *label, *pattern;
    size_t live, steps;
};

struct sampler {
    const char *program;
    const struct workload *workload;
    double seconds, peak; /* of the latest sample, and the most megabytes of any */
};

static const struct workload one_block = { "one allocation", "build", 1, 1 };

/* Returns false if the program cannot start. */
static bool sample(struct sampler *sampler)
{
    char live[32], steps[32], answer[ANSWER_SIZE], *rest;

    snprintf(live, sizeof live, "%zu", sampler->workload->live);
    snprintf(steps, sizeof steps, "%zu", sampler->workload->steps);
    if (!run_child(
            (const char *[]){ sampler->program, sampler->workload->pattern, live, steps, NULL },
            answer))
        return false;
    sampler->seconds = strtod(answer, &rest);
    sampler->peak = fmax(sampler->peak, strtod(rest, NULL) / MEGABYTE);
    return true;
}

static double time_pattern(void *state)
{
    struct sampler *sampler = state;

    if (!sample(sampler))
        fail("cannot start %s, which belongs beside this program", sampler->program);
    return sampler->seconds;
}

static double time_process(void *state)
{
    const double start = now();

    time_pattern(state);
    return now() - start;
}

static void compare(const struct workload *workload, bool with_mimalloc)
{
    struct sampler ours = { .program = "heap-umpool", workload },
                   glibc = { .program = "heap-glibc", workload },
                   mimalloc = { .program = "heap-mimalloc", workload };
    struct contestant field[] = {
        { .run = time_pattern, .state = &ours },
        { .name = "glibc", .run = time_pattern, .state = &glibc },
        { .name = "mimalloc", .run = time_pattern, .state = &mimalloc },
    };
    const size_t count = with_mimalloc ? 3 : 2;
    char name[96];

    race(field, count, 0, (settings.repeats + 1) / 2);
    for (size_t i = 1; i < count; i++) {
        snprintf(name, sizeof name, "%s, against %s", workload->label, field[i].name);
        report_times(name, "host", &field[0], &field[i], i == 1 ? FASTER : AT_MOST(1.25));
    }
    snprintf(name, sizeof name, "%s, peak memory", workload->label);
    /* The bar is a tenth and 4 MB more. */
    report_amount(name, "host", "MB", ours.peak, "glibc", glibc.peak,
                  AT_MOST(1.1 + 4 / glibc.peak));
}

static void compare_start(void)
{
    struct sampler ours = { .program = "heap-umpool", &one_block },
                   plain = { .program = "heap-glibc", &one_block };
    struct contestant field[] = {
        { .run = time_process, .state = &ours },
        { .run = time_process, .state = &plain },
    };

    race(field, COUNT_OF(field), 1, settings.repeats);
    report_amount("one allocation, process time beyond glibc's", "host", "ms",
                  1e3 * (field[0].seconds.median - field[1].seconds.median), NULL, 0, AT_MOST(5));
    report_amount("one allocation, memory beyond glibc's", "host", "MB", ours.peak - plain.peak,
                  NULL, 0, AT_MOST(4));
}

void group_heap(void)
{
    const size_t steps = settings.nodes / 2;
    const struct workload workloads[] = {
        { "build and tear down", "build", steps / 4, steps },
        { "churn, few live", "churn", 4096, 2 * steps },
        { "churn, many live", "churn", steps / 8, steps / 2 },
        { "freed by another thread", "pass", 1, steps },
    };
    const bool with_mimalloc = sample(&(struct sampler){ .program = "heap-mimalloc", &one_block });

    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        compare(&workloads[i], with_mimalloc);
    compare_start();
    if (!with_mimalloc)
        report_skip("mimalloc", "heap-mimalloc was not built, or its library is missing");
}
