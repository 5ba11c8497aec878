/* What the kernel macros and the library pass to each other. Any change raises UMP_KERNEL_ABI_. */
#ifndef UMPOOL_DETAIL_JOB_H
#define UMPOOL_DETAIL_JOB_H

#include <umpool/order.h>

UMP_BEGIN_C_

/* A map may read and write back whole groups of 32 slots if its nodes are at most this large. */
#define UMP_STAGED_NODE_MAX_ 128

/* One range of a launch. On a GPU, a range of slots begins at a multiple of 32. */
struct ump_job_ {
    uint32_t begin, end;   /* slots, ranks or indices, by the kernel's form */
    const uint32_t *visit; /* a bit for each slot to visit, from slot 0 */
    const void *arguments;
    struct CUstream_st *stream;
    uint32_t words_per_warp; /* of `visit`: 1 to 32 */
    bool remote;             /* the visited nodes are in host memory, across the bus */
    bool watch_links;        /* a change that a map makes to a link must be logged */
    bool serial;             /* a CPU entry must start no other thread */
    struct ump_view view[UMP_MAX_USES];
    struct ump_order_view order;
};

/* The first three visit slots. UMP_ALONG visits ranks, and the library's own steps plain indices.
 */
enum ump_form_ {
    UMP_FORM_MAP_,
    UMP_FORM_EACH_,
    UMP_FORM_TEAM_,
    UMP_FORM_ALONG_,
    UMP_FORM_STEP_
};

/* A kernel's descriptor. The first two members keep their places in every version. */
struct ump_kernel_ {
    uint32_t version; /* UMP_KERNEL_ABI_ */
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

/* The words of a bitmap that cover the slots below `end`. */
UMP_INLINE_ uint32_t ump_words_for_(uint32_t end)
{
    return end / 32 + (end % 32 != 0);
}

/* The bits of one word of `visit` that lie in the job's range. */
static inline uint32_t ump_bits_to_visit_(const struct ump_job_ *job, uint32_t word)
{
    const uint32_t from = word == job->begin / 32 ? UINT32_MAX << job->begin % 32 : UINT32_MAX;

    return job->visit[word] & from &
           (word == job->end / 32 ? (1u << job->end % 32) - 1 : UINT32_MAX);
}

/* A map's CPU entry leaves `watch_links` to this, so that its own loop can vectorise. */
static inline void ump_run_watched_(void (*map)(const struct ump_job_ *),
                                    const struct ump_job_ *job)
{
    enum {
        SLOTS = 256
    };
    const struct ump_view view = job->view[0];
    struct ump_job_ part = *job;
    ump_ref links[SLOTS], changed = 0;

    for (; part.begin < job->end; part.begin = part.end) {
        const char *link = view.base + (size_t)part.begin * view.stride + view.link;
        const uint32_t count =
            job->end - part.begin < SLOTS ? job->end - part.begin : (uint32_t)SLOTS;

        part.end = part.begin + count;
        for (size_t i = 0; i < count; i++)
            links[i] = *(const ump_ref *)(const void *)(link + i * view.stride);
        map(&part);
        for (size_t i = 0; i < count; i++)
            changed |= links[i] ^ *(const ump_ref *)(const void *)(link + i * view.stride);
    }
    if (changed)
        ump_log_flag_(&view.log_->links_changed);
}

/* Runs `statement` with `ref` at each slot of the job. Full words get a loop that can vectorise. */
#define UMP_VISIT_(job, ref, statement)                                                   \
    for (uint32_t ump_word_ = (job)->begin / 32; ump_word_ < ump_words_for_((job)->end);  \
         ump_word_++) {                                                                   \
        uint32_t ump_bits_ = ump_bits_to_visit_(job, ump_word_);                          \
        if (ump_bits_ == UINT32_MAX) {                                                    \
            for (uint32_t ump_bit_ = 0; ump_bit_ < 32; ump_bit_++) {                      \
                const size_t ref = (size_t)ump_word_ * 32 + ump_bit_;                     \
                statement;                                                                \
            }                                                                             \
            continue;                                                                     \
        }                                                                                 \
        for (; ump_bits_; ump_bits_ &= ump_bits_ - 1) {                                   \
            const size_t ref = (size_t)ump_word_ * 32 + (size_t)__builtin_ctz(ump_bits_); \
            statement;                                                                    \
        }                                                                                 \
    }

#endif
