#include "launch/prefix.h"

#include "platform/threads.h"
#include "platform/util.h"

#define PART ((size_t)1 << 16)

static uint32_t add_up(uint32_t *counts, size_t count, uint32_t total)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t own = counts[i];

        counts[i] = total;
        total += own;
    }
    return total;
}

static void prefix_on_cpu(const struct ump_job_ *job)
{
    const struct ump_prefix_args *args = job->arguments;
    const size_t count = job->end_word, parts = ump_ceil_div(count, PART);
    uint32_t *counts = args->counts, *before = args->room;

    if (job->serial || parts < 4) {
        add_up(counts, count, 0);
        return;
    }
#pragma omp parallel for num_threads(ump_cpu_threads())
    for (size_t part = 0; part < parts; part++) {
        uint32_t total = 0;

        for (size_t i = part * PART, end = ump_min(i + PART, count); i < end; i++)
            total += counts[i];
        before[part] = total;
    }
    add_up(before, parts, 0);
#pragma omp parallel for num_threads(ump_cpu_threads())
    for (size_t part = 0; part < parts; part++)
        add_up(counts + part * PART, ump_min(PART, count - part * PART), before[part]);
}

UMP_WHOLE_STEP(prefix_sum, struct ump_prefix_args, prefix_on_cpu);

void ump_prefix_sum(struct ump_runner *runner, uint32_t *counts, size_t count, void *room)
{
    const struct ump_prefix_args args = { counts, room, ump_prefix_room(count) };

    ump_step_whole(runner, &prefix_sum, count, &args);
}
