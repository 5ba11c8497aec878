#include "launch/run.h"

#include "platform/threads.h"
#include "pool/check.h"

/* A map over less than this is done before the other threads have woken. */
#define SERIAL_MAP_BYTES (32 * UMP_KIB)

/* Enough pieces for each thread to even out holes and slow nodes, and none too long. */
#define PIECES_PER_THREAD 8
#define MOST_WORDS 2048

static void run_piece(const struct ump_kernel_ *kernel, const struct ump_job_ *job)
{
    const char *outer = ump_running_kernel;

    ump_running_kernel = kernel->name;
    kernel->cpu(job);
    ump_running_kernel = outer;
}

/* Nodes that deserve a team are few and slow, so a word of them is too coarse a piece. */
static void run_node_by_node(const struct ump_kernel_ *kernel, const struct ump_job_ *job)
{
#pragma omp parallel for schedule(dynamic) num_threads(ump_cpu_threads())
    for (size_t slot = job->first_word * (size_t)32; slot < job->end_word * (size_t)32; slot++) {
        const uint32_t word = (uint32_t)(slot / 32), bit = job->visit[word] & 1u << slot % 32;
        struct ump_job_ piece = *job;

        piece.first_word = word;
        piece.end_word = word + 1;
        piece.visit = (const uint32_t *)((uintptr_t)&bit - word * sizeof bit);
        run_piece(kernel, &piece);
    }
}

void ump_run_on_cpu(const struct ump_kernel_ *kernel, const struct ump_job_ *job, uint32_t unit)
{
    size_t words = job->end_word - job->first_word, threads = (size_t)ump_cpu_threads();
    size_t step =
        ump_round_up(ump_clamp(words / threads / PIECES_PER_THREAD, 1,
                               MOST_WORDS * (size_t)(kernel->form == UMP_FORM_STEP_ ? 32 : 1)),
                     unit);
    size_t pieces = ump_ceil_div(words, step);

    if (kernel->form == UMP_FORM_TEAM_ && threads > 1 && words < threads * PIECES_PER_THREAD) {
        run_node_by_node(kernel, job);
        return;
    }
    if (threads == 1 || pieces == 1 ||
        (kernel->form == UMP_FORM_MAP_ && words * 32 * kernel->node_size < SERIAL_MAP_BYTES)) {
        run_piece(kernel, job);
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(ump_cpu_threads())
    for (size_t i = 0; i < pieces; i++) {
        struct ump_job_ piece = *job;

        piece.first_word += (uint32_t)(i * step);
        piece.end_word = (uint32_t)ump_min(piece.first_word + step, job->end_word);
        run_piece(kernel, &piece);
    }
}
