/* What the kernel macros and the library pass to each other. Both structs only grow at the end. */
#ifndef UMPOOL_DETAIL_JOB_H
#define UMPOOL_DETAIL_JOB_H

#include <umpool/order.h>

UMP_BEGIN_C_

/* A map may read and write back whole groups of 32 slots if its nodes are at most this large. */
#define UMP_STAGED_NODE_MAX_ 128

/* One range of a launch, in words of the bitmap: word w stands for slots 32 w to 32 w + 31. */
struct ump_job_ {
    size_t size;
    uint32_t first_word, end_word;
    const uint32_t *visit; /* the slots to visit, from word 0 */
    const void *arguments;
    struct CUstream_st *stream;
    uint32_t words_per_warp; /* 1 to 32 */
    bool remote;             /* the visited nodes are in host memory, across the bus */
    bool watch_links;        /* a change that a map makes to a link must be logged */
    bool serial;             /* a CPU entry must not call OpenMP */
    struct ump_view view[UMP_MAX_USES];
    struct ump_order_view order;
};

/* The range of a step is of plain indices, and its arguments say what it touches. */
enum ump_form_ {
    UMP_FORM_MAP_,
    UMP_FORM_EACH_,
    UMP_FORM_TEAM_,
    UMP_FORM_STEP_
};

/* A map's CPU entry leaves `watch_links` to this, so that its own loop can vectorise. */
static inline void ump_run_watched_(void (*map)(const struct ump_job_ *),
                                    const struct ump_job_ *job)
{
    enum {
        WORDS = 8
    };
    const struct ump_view view = job->view[0];
    struct ump_job_ part = *job;
    ump_ref links[32 * WORDS], changed = 0;

    for (; part.first_word < job->end_word; part.first_word = part.end_word) {
        const size_t first = (size_t)part.first_word * 32;
        const char *link = view.base + first * view.stride + view.link;

        part.end_word =
            job->end_word - part.first_word > WORDS ? part.first_word + WORDS : job->end_word;

        const size_t end = (size_t)part.end_word * 32;
        const size_t count = (end < view.slots ? end : view.slots) - first;

        for (size_t i = 0; i < count; i++)
            links[i] = *(const ump_ref *)(const void *)(link + i * view.stride);
        map(&part);
        for (size_t i = 0; i < count; i++)
            changed |= links[i] ^ *(const ump_ref *)(const void *)(link + i * view.stride);
    }
    if (changed)
        ump_log_flag_(&view.log_->links_changed);
}

struct ump_kernel_ {
    size_t size;
    const char *name;
    enum ump_form_ form;
    unsigned access; /* to the visited node, by its type */
    size_t node_size, args_size;
    void (*cpu)(const struct ump_job_ *job);
    int (*gpu)(const struct ump_job_ *job); /* queues it and returns a cudaError_t; may be NULL */
    void (*clear_padding)(void *arguments); /* NULL if the arguments can hold no pointer */
};

UMP_API ump_status ump_launch_(const struct ump_kernel_ *kernel, const struct ump_uses *uses,
                               const void *args);

UMP_END_C_

/* Runs `statement` with `ref` at each slot of the job. Full words get a loop that can vectorise. */
#define UMP_VISIT_(job, ref, statement)                                                      \
    for (uint32_t ump_word_ = (job)->first_word; ump_word_ < (job)->end_word; ump_word_++) { \
        uint32_t ump_bits_ = (job)->visit[ump_word_];                                        \
        if (ump_bits_ == UINT32_MAX) {                                                       \
            for (uint32_t ump_bit_ = 0; ump_bit_ < 32; ump_bit_++) {                         \
                const size_t ref = (size_t)ump_word_ * 32 + ump_bit_;                        \
                statement;                                                                   \
            }                                                                                \
            continue;                                                                        \
        }                                                                                    \
        for (; ump_bits_; ump_bits_ &= ump_bits_ - 1) {                                      \
            const size_t ref = (size_t)ump_word_ * 32 + (size_t)__builtin_ctz(ump_bits_);    \
            statement;                                                                       \
        }                                                                                    \
    }

#endif
