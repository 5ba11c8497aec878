/*
 * Compaction, which moves nodes and so changes their refs. It rewrites the links of the pool's
 * config and every link that has been declared to lead into the pool. An import's pool is refused.
 */
#ifndef UMPOOL_COMPACT_H
#define UMPOOL_COMPACT_H

#include <umpool/order.h>

UMP_BEGIN_C_

/**
 * Declares that each node of `pool` has `count` refs from `offset` on, each UMP_NIL or a node of
 * `target`, which may be `pool`. That holds until either pool is destroyed.
 * @return UMP_ERR_INVALID if they overlap a link that is known already, unless they repeat it.
 */
UMP_API ump_status ump_pool_add_link(struct ump_pool *pool, size_t offset, size_t count,
                                     struct ump_pool *target);

/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a member */
/** The same for a `member` of `type` that is a ump_ref, an array of them, or a struct ump_list. */
#define UMP_ADD_LINK(pool, type, member, target)                                               \
    ump_pool_add_link(pool, offsetof(type, member) + UMP_MUST_BE_REF_(((type *)0)->member), 1, \
                      target)
#define UMP_ADD_LINKS(pool, type, member, target)                                              \
    ump_pool_add_link(pool, offsetof(type, member) + UMP_MUST_BE_REF_(((type *)0)->member[0]), \
                      sizeof(((type *)0)->member) / sizeof(((type *)0)->member[0]), target)
#define UMP_ADD_LIST(pool, type, member, target)                                                 \
    ump_pool_add_link(pool, offsetof(type, member) + UMP_MUST_BE_REF_(((type *)0)->member.tail), \
                      2, target)
/* NOLINTEND(bugprone-macro-parentheses) */

/** Where a compaction has put each node, for refs that you hold elsewhere. */
struct ump_moves;

/**
 * Gives the node of rank r the ref r + 1. Live nodes in none of the lists follow, by rising ref,
 * and their config's links become UMP_NIL if they lead to no node. No hole is left.
 *
 * The order's heads and tails need no declaring, and it stays up to date; if the pool's own nodes
 * hold them, the lists' indices and so the ranks change with the refs. It counts as a launch that
 * writes every pool with a link into this one; there may be six such others. Unless `moves` is
 * NULL, *moves gets a map, which the caller destroys, or NULL on failure. Memory that the pool has
 * outgrown is given back, unless it is managed.
 *
 * @return UMP_ERR_CORRUPT, naming the node, if a declared link leads to a slot that is not live;
 *         UMP_ERR_INVALID if `moves` is NULL and a list would move whose head is neither in the
 *         order nor in a declared link, even one of a single node. Nothing is changed then.
 */
UMP_API ump_status ump_order_compact(struct ump_order *order, struct ump_moves **moves);

/**
 * The same with no order, as for a tree: it only closes the holes, and nodes keep the order of
 * their refs. The config's links are checked like declared ones. It knows no list's head but
 * those that are declared, so a pool with other lists needs `moves`.
 */
UMP_API ump_status ump_pool_compact(struct ump_pool *pool, struct ump_moves **moves);

/** The new ref of the node that had `old`. UMP_NIL if none had. */
UMP_API ump_ref ump_moved(const struct ump_moves *moves, ump_ref old);

/** The same answers as an array on the host, for old refs below *count. It lasts as `moves` does.
 */
UMP_API const ump_ref *ump_moves_array(const struct ump_moves *moves, uint32_t *count);

/** NULL is ignored. */
UMP_API void ump_moves_destroy(struct ump_moves *moves);

UMP_END_C_

#endif
