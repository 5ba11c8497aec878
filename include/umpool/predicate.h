/* Tests of a node that you write, for the algorithms that find, partition and remove. */
#ifndef UMPOOL_PREDICATE_H
#define UMPOOL_PREDICATE_H

#include <umpool/order.h>

/** The most bytes of arguments that a predicate takes. */
#define UMP_PREDICATE_ARGS_MAX 240

struct ump_kernel_;

/** A predicate with a copy of its arguments, such as heavier_than(2.5). It is a plain value. */
struct ump_predicate {
    const struct ump_kernel_ *kernel_;
    union __attribute__((aligned(16))) {
        uint32_t *flags; /* where the answers go; the arguments follow it */
        char bytes[16 + UMP_PREDICATE_ARGS_MAX];
    } call_;
};

/** Declares `struct ump_predicate name(args_type)`, which UMP_PREDICATE defines. */
#define UMP_DECLARE_PREDICATE(name, node_type, args_type) \
    UMP_EXTERN_C_ struct ump_predicate name(args_type)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define UMP_PREDICATE_TEST_(name, node_type, node, args_type, args)                   \
    UMP_INLINE_ bool name##_test_(                                                    \
        const __typeof__(node_type) *node UMP_UNUSED_, args_type args UMP_UNUSED_,    \
        ump_ref ump_self_ UMP_UNUSED_, const struct ump_view *ump_views_ UMP_UNUSED_, \
        const struct ump_order_view *ump_order_ UMP_UNUSED_, uint32_t ump_rank_ UMP_UNUSED_)

/**
 * Defines `struct ump_predicate name(args_type)`, in a file that includes <umpool/kernel.h>. The
 * block that follows sees `const node_type *node` and `args_type args`, and returns whether the
 * node passes. It runs on the nodes of an order all at once, and must write nothing. Like a
 * UMP_ALONG it may use UMP_SELF, UMP_RANK, UMP_PREVIOUS and the rest, and read through UMP_VIEW(0).
 */
#define UMP_PREDICATE(name, node_type, node, args_type, args)                                   \
    UMP_DECLARE_PREDICATE(name, node_type, args_type);                                          \
    UMP_PREDICATE_TEST_(name, node_type, node, args_type, args);                                \
    typedef const __typeof__(node_type) name##_node_;                                           \
    struct name##_given_ {                                                                      \
        uint32_t *flags;                                                                        \
        args_type arguments;                                                                    \
    };                                                                                          \
    typedef char name##_has_too_large_or_too_aligned_arguments                                  \
        [sizeof(args_type) <= UMP_PREDICATE_ARGS_MAX && __alignof__(args_type) <= 16 ? 1 : -1]; \
    UMP_ALONG_BODY_(name, name##_node_, ump_node, struct name##_given_, ump_given)              \
    {                                                                                           \
        ump_given.flags[ump_rank_] = name##_test_(ump_node, ump_given.arguments, ump_self_,     \
                                                  ump_views_, ump_order_, ump_rank_);           \
    }                                                                                           \
    UMP_ALONG_ENTRIES_(name, name##_node_, struct name##_given_)                                \
    struct ump_predicate name(args_type ump_args)                                               \
    {                                                                                           \
        const struct name##_given_ ump_given = { NULL, ump_args };                              \
        struct ump_predicate ump_made = { &name##_kernel_, { NULL } };                          \
        __builtin_memcpy(&ump_made.call_, &ump_given, sizeof ump_given);                        \
        return ump_made;                                                                        \
    }                                                                                           \
    UMP_PREDICATE_TEST_(name, node_type, node, args_type, args)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
