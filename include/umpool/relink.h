/*
 * Algorithms that change the order of lists by rewriting links. No node moves, so refs stay good.
 *
 * Each works within every list of an order at once, and leaves the links, back links, heads and
 * tails, and the order itself, up to date. An order whose lists have changed is ranked again first.
 * The results are the same on the CPU and the GPU. A call that is refused changes no node and no
 * list.
 */
#ifndef UMPOOL_RELINK_H
#define UMPOOL_RELINK_H

#include <umpool/field.h>
#include <umpool/predicate.h>

UMP_BEGIN_C_

enum ump_direction {
    UMP_ASCENDING,
    UMP_DESCENDING
};

/**
 * Sorts each list by a field. In either direction, nodes with equal keys keep their order, -0
 * equals +0, and NaNs come last and equal each other.
 */
UMP_API ump_status ump_order_sort(struct ump_order *order, struct ump_field key,
                                  enum ump_direction direction);

UMP_API ump_status ump_order_reverse(struct ump_order *order);

/**
 * Puts the nodes that pass at the front of their list. Both kinds keep their order.
 * `passed`, which may be NULL, gets how many did in all the lists.
 */
UMP_API ump_status ump_order_partition(struct ump_order *order, struct ump_predicate predicate,
                                       uint32_t *passed);

/**
 * Unlinks the nodes that pass, which stay live, and appends them to *removed in the order that they
 * had. That is UMP_LIST_INIT or a list of live nodes outside the order, and may not lie in a node.
 */
UMP_API ump_status ump_order_remove_if(struct ump_order *order, struct ump_predicate predicate,
                                       struct ump_list *removed);

/**
 * Unlinks and frees the nodes that pass. If one of them owns a list of this order that is not
 * empty, that list's nodes stay live, and leave the order at its next ranking.
 */
UMP_API ump_status ump_order_free_if(struct ump_order *order, struct ump_predicate predicate);

/**
 * Links every live node of the pool into the list whose index is its integer field `key`, as for
 * cell lists or hash buckets. Each list has its nodes by rising ref. What the links and the lists
 * held before is ignored.
 *
 * Unless `order` is NULL, *order gets an order of the new lists, or NULL on failure.
 * @return UMP_ERR_INVALID, naming the lowest such node, if a key is the index of no list.
 */
UMP_API ump_status ump_group(struct ump_lists lists, struct ump_field key,
                             struct ump_order **order);

/**
 * The same for an order's lists, in the order's memory, which is the faster way to group again and
 * again. After a bad key the order is empty, until a grouping or a ranking succeeds.
 */
UMP_API ump_status ump_order_regroup(struct ump_order *order, struct ump_field key);

UMP_END_C_

#endif
