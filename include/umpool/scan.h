/*
 * Scans and reductions along the lists of an order. Each list is taken by itself, from its head.
 *
 * Values are combined in list order, in groups that depend only on their ranks. So floating-point
 * results repeat on one side, whatever the number of threads; the CPU and the GPU round
 * differently.
 */
#ifndef UMPOOL_SCAN_H
#define UMPOOL_SCAN_H

#include <umpool/field.h>
#include <umpool/predicate.h>

UMP_BEGIN_C_

/**
 * These work in the field's own type. Integer sums wrap, signed ones too. A NaN makes every result
 * that includes it NaN, for all three. Of equal values, such as 0 and -0, the first is the minimum
 * or maximum. The identity is 0, the type's highest value or its lowest; for reals, an infinity.
 */
enum ump_operation {
    UMP_SUM = 1,
    UMP_MINIMUM,
    UMP_MAXIMUM
};

enum ump_scan_kind {
    UMP_INCLUSIVE = 1, /**< of the nodes up to and including this one */
    UMP_EXCLUSIVE      /**< of those before it; a list's first node gets the identity */
};

/**
 * Writes the running result over `from` to `to`, which has the same type and may be the same field.
 * It may not overlap a link, or the order's heads. On the GPU this only queues.
 */
UMP_API ump_status ump_scan(struct ump_order *order, enum ump_scan_kind kind,
                            enum ump_operation operation, struct ump_field from,
                            struct ump_field to);

/**
 * Stores the result for each list, and waits. An empty list gets the identity. `results` is on the
 * host and has `size` bytes, which must hold ump_order_lists(order) values. Results of another type
 * than the field's are converted as a ump_column's are, except that an integer sum, which may have
 * wrapped, is refused.
 */
UMP_API ump_status ump_reduce(struct ump_order *order, enum ump_operation operation,
                              struct ump_field from, void *results, size_t size);

/** For UMP_LISTS_IN: stores each result in the field `to` of the list's owner. It only queues. */
UMP_API ump_status ump_reduce_to_owners(struct ump_order *order, enum ump_operation operation,
                                        struct ump_field from, struct ump_field to);

/** An operation of your own. UMP_OPERATOR, of <umpool/kernel.h>, defines one. */
struct ump_operator;

#define UMP_DECLARE_OPERATOR(name) UMP_EXTERN_C_ const struct ump_operator name

/* The same three calls for such an operator. The parts have the type of its values. */

UMP_API ump_status ump_scan_with(struct ump_order *order, enum ump_scan_kind kind,
                                 const struct ump_operator *op, struct ump_part from,
                                 struct ump_part to);

UMP_API ump_status ump_reduce_with(struct ump_order *order, const struct ump_operator *op,
                                   struct ump_part from, void *results, size_t size);

UMP_API ump_status ump_reduce_to_owners_with(struct ump_order *order, const struct ump_operator *op,
                                             struct ump_part from, struct ump_part to);

/* The macros pass on the type that `results` points to. */
UMP_API ump_status ump_reduce_(struct ump_order *order, enum ump_operation operation,
                               struct ump_field from, void *results, size_t size, size_t element);
UMP_API ump_status ump_reduce_with_(struct ump_order *order, const struct ump_operator *op,
                                    struct ump_part from, void *results, size_t size,
                                    size_t element);
#define ump_reduce(...) ump_reduce_(__VA_ARGS__, UMP_TARGET_(UMP_BEFORE_LAST_(__VA_ARGS__)))
#define ump_reduce_with(...) \
    ump_reduce_with_(__VA_ARGS__, UMP_TARGET_(UMP_BEFORE_LAST_(__VA_ARGS__)))

/** The nodes that a histogram puts in no bin. */
struct ump_outliers {
    uint32_t below, above, nan;
};

/**
 * Counts the nodes of all the lists into `bins` equal bins, from `low` up to but not including
 * `high`, and waits. Values are taken as doubles. `counts` is on the host; `outliers` may be NULL.
 */
UMP_API ump_status ump_histogram(struct ump_order *order, struct ump_field field, double low,
                                 double high, uint32_t bins, uint32_t *counts,
                                 struct ump_outliers *outliers);

/** As in C, a comparison with a NaN holds only for UMP_NOT_EQUAL. */
enum ump_comparison {
    UMP_EQUAL = 1,
    UMP_NOT_EQUAL,
    UMP_LESS,
    UMP_LESS_EQUAL,
    UMP_GREATER,
    UMP_GREATER_EQUAL
};

/**
 * Finds the first node, from rank `start` on, whose field compares so to `value`, and waits. *rank
 * is UMP_NO_RANK if there is none. The comparison is exact: a long double holds all six types.
 */
UMP_API ump_status ump_find(struct ump_order *order, uint32_t start, struct ump_field field,
                            enum ump_comparison comparison, long double value, uint32_t *rank);

/** The same for the first node that passes a predicate, which is run on every node. */
UMP_API ump_status ump_find_if(struct ump_order *order, uint32_t start,
                               struct ump_predicate predicate, uint32_t *rank);

UMP_END_C_

#endif
