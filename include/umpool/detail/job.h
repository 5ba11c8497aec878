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

struct ump_kernel_ {
    size_t size;
    const char *name;
    enum ump_form_ form;
    unsigned access; /* to the visited node, by its type */
    size_t node_size, args_size;
    void (*cpu)(const struct ump_job_ *job);
    int (*gpu)(const struct ump_job_ *job); /* queues it and returns a cudaError_t; may be NULL */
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
