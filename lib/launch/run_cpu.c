#include "launch/run.h"

#include "os/threads.h"
#include "pool/check.h"

/* A job of this many slots or indices is worth sharing, whatever its body does. */
#define LARGE_JOB ((size_t)1 << 17)

/* No piece is longer, so that the threads end together. */
#define MOST_WORDS 2048

static void run_piece(const struct ump_kernel_ *kernel, const struct ump_job_ *job)
{
    const char *outer = ump_running_kernel;

    ump_running_kernel = kernel->name;
    kernel->cpu(job);
    ump_running_kernel = outer;
}

struct split {
    const struct ump_kernel_ *kernel;
    const struct ump_job_ *job;
    size_t unit;
};

static void run_units(const void *context, size_t first, size_t end)
{
    const struct split *split = context;
    struct ump_job_ piece = *split->job;

    piece.end_word = (uint32_t)ump_min(piece.first_word + end * split->unit, piece.end_word);
    piece.first_word += (uint32_t)(first * split->unit);
    run_piece(split->kernel, &piece);
}

/* The slots lie within one word. */
static void run_bits(const struct split *split, size_t first, size_t end)
{
    struct ump_job_ piece = *split->job;
    const uint32_t word = piece.first_word + (uint32_t)(first / 32);
    const uint32_t bits = piece.visit[word] & UINT32_MAX >> (32 - (end - first)) << first % 32;

    piece.first_word = word;
    piece.end_word = word + 1;
    piece.visit = (const uint32_t *)((uintptr_t)&bits - word * sizeof bits);
    if (bits)
        run_piece(split->kernel, &piece);
}

/* A few nodes may each be slow, and then a word of them is too coarse a piece. */
static void run_slots(const void *context, size_t first, size_t end)
{
    const size_t whole_from = ump_min(ump_round_up(first, 32), end);
    const size_t whole_to = ump_max(end / 32 * 32, whole_from);

    if (first < whole_from)
        run_bits(context, first, whole_from);
    if (whole_from < whole_to)
        run_units(context, whole_from / 32, whole_to / 32);
    if (whole_to < end)
        run_bits(context, whole_to, end);
}

void ump_run_on_cpu(const struct ump_kernel_ *kernel, const struct ump_job_ *job, uint32_t unit)
{
    const struct split split = { kernel, job, unit };
    const bool of_indices = kernel->form == UMP_FORM_STEP_;
    const size_t words = job->end_word - job->first_word, items = words * (of_indices ? 1 : 32);
    struct ump_loop loop = {
        .run = run_units,
        .context = &split,
        .count = ump_ceil_div(words, unit),
        .longest_piece = ump_ceil_div(MOST_WORDS * (size_t)(of_indices ? 32 : 1), unit),
        .large = items >= LARGE_JOB || kernel->form == UMP_FORM_TEAM_,
        .body = (uintptr_t)kernel->cpu,
    };

    if (!of_indices && unit == 1 && items < LARGE_JOB) {
        loop.run = run_slots;
        loop.count = loop.longest_piece = items;
    }
    ump_run_loop(&loop);
}
