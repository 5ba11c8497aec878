/* The list primitives on the host, with every ref checked before anything is written. */
#include "pool/pool.h"

#include <inttypes.h>
#include <umpool/list.h>

bool ump_no_link_(struct ump_pool *pool)
{
    (void)ump_pool_fail(pool, UMP_ERR_INVALID, "its config names no %s, so it has no lists",
                        "link");
    return false;
}

/* Makes the bitmap current. The nodes are fetched one by one, as they are found to be live. */
static inline ump_status open_links(struct ump_pool *pool, const struct ump_list *list,
                                    unsigned access)
{
    if (!pool || !list)
        return ump_fail(UMP_ERR_INVALID, "a list call's pool or list is NULL");
    if (pool->head.link == UMP_NO_LINK)
        return ump_no_link_(pool), UMP_ERR_INVALID;
    if (__atomic_load_n(&pool->head.open[access >> 1], __ATOMIC_ACQUIRE))
        return UMP_OK;
    pthread_mutex_lock(&pool->memory.lock);

    ump_status status = ump_set_admit(&pool->memory, access);

    if (!status && !pool->memory.host_access)
        status = ump_acquire_slots(pool, UMP_READ);
    pthread_mutex_unlock(&pool->memory.lock);
    return status;
}

static inline ump_status need_node(struct ump_pool *pool, ump_ref ref, unsigned access,
                                   const char *action)
{
    return ump_slots_is_live(&pool->slots, ref) ? ump_pool_lend_node(pool, access, ref)
                                                : ump_not_live(pool, action, ref);
}

static inline ump_status need_live(struct ump_pool *pool, ump_ref ref)
{
    return need_node(pool, ref, UMP_READ_WRITE, "link");
}

static inline ump_status need_live_or_nil(struct ump_pool *pool, ump_ref ref)
{
    return ref == UMP_NIL ? UMP_OK : need_live(pool, ref);
}

static inline struct ump_view view_of(const struct ump_pool *pool)
{
    return ump_pool_view(pool, 0);
}

ump_ref ump_check_next_(struct ump_pool *pool, ump_ref next)
{
    if (next == UMP_NIL || ump_open_slots(pool, UMP_READ))
        return UMP_NIL;
    if (ump_slots_is_live(&pool->slots, next))
        return next;
    ump_remember_for_wait(ump_not_live(pool, "walk on to", next));
    return UMP_NIL;
}

static ump_status read_all(struct ump_pool *pool)
{
    const uint64_t open = __atomic_load_n(&pool->head.open[0], __ATOMIC_ACQUIRE);

    return (uint32_t)open == pool->slots.max_nodes
               ? UMP_OK
               : ump_pool_lend(pool, UMP_READ, ump_whole(&pool->nodes));
}

void ump_resume_(struct ump_pool *pool, struct ump_walk_ *walk, unsigned cell)
{
    struct ump_view view = view_of(pool);

    view.limit_[0] = pool->slots.max_nodes;
    /* The inline test knows only one run of open nodes, and the body may have opened another. */
    if (!pool->head.careful && !ump_walk_marked_(walk, 0, cell) &&
        __atomic_load_n(&pool->head.open[0], __ATOMIC_ACQUIRE) &&
        ump_slots_is_live(&pool->slots, walk->ref) &&
        ump_buffer_is_lent(&pool->nodes, UMP_READ, ump_pool_range(pool, walk->ref, 1)) &&
        ump_walk_undisturbed_(walk, pool->head.link))
        return;
    /* Finding its place again may take the walk to any node. */
    if (read_all(pool)) {
        walk->next = UMP_NIL;
        return;
    }
    ump_walk_resume_(view, walk, ump_walk_marked_(walk, 0, cell), ump_walk_marked_(walk, 1, cell));
    walk->next = ump_check_next_(pool, walk->next);
}

/* Opens the pool, and checks both sides of the gap behind `after`. */
static inline ump_status open_gap(struct ump_pool *pool, const struct ump_list *list, ump_ref after)
{
    ump_status status = open_links(pool, list, UMP_READ_WRITE);

    if (!status)
        status = need_live_or_nil(pool, after);
    return status ? status : need_live_or_nil(pool, ump_view_after_(view_of(pool), list, after));
}

static ump_status fail_linked(struct ump_pool *pool, ump_ref ref)
{
    return ump_pool_fail(pool, UMP_ERR_INVALID, "ref %" PRIu32 " is in the list already", ref);
}

/* Only the list's ends are at hand, but linking one of those twice is the usual slip. */
static inline ump_status need_unlinked(struct ump_pool *pool, const struct ump_list *list,
                                       ump_ref ref)
{
    ump_status status = need_live(pool, ref);

    return !status && (ref == list->head || ref == list->tail) ? fail_linked(pool, ref) : status;
}

ump_status ump_list_insert_after(struct ump_pool *pool, struct ump_list *list, ump_ref after,
                                 ump_ref ref)
{
    ump_status status = open_gap(pool, list, after);

    if (!status)
        status = need_unlinked(pool, list, ref);
    if (!status && (ref == after || ref == ump_view_after_(view_of(pool), list, after)))
        status = fail_linked(pool, ref);
    if (!status)
        ump_view_insert_after(view_of(pool), list, after, ref);
    return status;
}

ump_status ump_list_push(struct ump_pool *pool, struct ump_list *list, ump_ref ref)
{
    return ump_list_insert_after(pool, list, UMP_NIL, ref);
}

ump_status ump_list_append_(struct ump_pool *pool, struct ump_list *list, ump_ref ref)
{
    ump_status status = open_links(pool, list, UMP_READ_WRITE);

    if (!status)
        status = need_unlinked(pool, list, ref);
    /* A head with no tail would be overwritten. */
    if (!status && (list->head || list->tail))
        status = need_live(pool, list->tail);
    if (!status)
        ump_view_append(view_of(pool), list, ref);
    return status;
}

static ump_status unlink_after(struct ump_pool *pool, struct ump_list *list, ump_ref after,
                               ump_ref *removed)
{
    ump_status status = open_gap(pool, list, after);
    ump_ref ref = status ? UMP_NIL : ump_view_after_(view_of(pool), list, after);

    if (ref != UMP_NIL)
        status = need_live_or_nil(pool, ump_view_next(view_of(pool), ref));
    *removed = status ? UMP_NIL : ump_view_remove_after(view_of(pool), list, after);
    return status;
}

ump_ref ump_list_remove_after(struct ump_pool *pool, struct ump_list *list, ump_ref after)
{
    ump_ref removed;

    unlink_after(pool, list, after, &removed);
    return removed;
}

ump_ref ump_list_pop(struct ump_pool *pool, struct ump_list *list)
{
    return ump_list_remove_after(pool, list, UMP_NIL);
}

struct walk {
    uint64_t length;
    ump_ref last;
};

/* Walks up to `goal` or the end. A marker that jumps ahead at each power of two finds any cycle. */
static ump_status walk_to(struct ump_pool *pool, const struct ump_list *list, ump_ref goal,
                          struct walk *walk)
{
    const struct ump_view view = view_of(pool);
    ump_ref marker = UMP_NIL, last = UMP_NIL;
    uint64_t length = 0;

    for (ump_ref at = list->head; at != goal && at != UMP_NIL; at = ump_view_next(view, at)) {
        const ump_status status = need_node(pool, at, UMP_READ, "follow a link to");

        if (status)
            return status;
        if (at == marker)
            return ump_pool_fail(pool, UMP_ERR_CORRUPT, "the list has a cycle through ref %" PRIu32,
                                 at);
        if (!(length & (length + 1)))
            marker = at;
        length++;
        last = at;
    }
    *walk = (struct walk){ length, last };
    return UMP_OK;
}

ump_status ump_list_remove(struct ump_pool *pool, struct ump_list *list, ump_ref ref)
{
    ump_status status = open_links(pool, list, UMP_READ_WRITE);
    struct walk walk = { 0 };

    if (status || (status = need_node(pool, ref, UMP_READ_WRITE, "unlink")))
        return status;

    const struct ump_view view = view_of(pool);

    if (pool->head.back_link == UMP_NO_LINK)
        status = walk_to(pool, list, ref, &walk);
    else
        walk.last = ump_view_previous(view, list, ref);
    if (!status && ump_slots_is_live(&pool->slots, walk.last))
        status = need_live(pool, walk.last);
    if (status)
        return status;
    if ((walk.last && !ump_slots_is_live(&pool->slots, walk.last)) ||
        ump_view_after_(view, list, walk.last) != ref ||
        (!ump_view_next(view, ref) && list->tail != ref))
        return ump_pool_fail(pool, UMP_ERR_INVALID, "ref %" PRIu32 " is not in the list", ref);
    return unlink_after(pool, list, walk.last, &ref);
}

ump_status ump_list_splice(struct ump_pool *pool, struct ump_list *list, ump_ref after,
                           struct ump_list *other)
{
    ump_status status = other ? open_gap(pool, list, after) : ump_null_argument();

    if (status || other->head == UMP_NIL)
        return status;
    status = need_unlinked(pool, list, other->head);
    if (!status)
        status = need_unlinked(pool, list, other->tail);
    if (!status)
        ump_view_splice(view_of(pool), list, after, other);
    return status;
}

ump_status ump_list_length(struct ump_pool *pool, const struct ump_list *list, uint64_t *length)
{
    ump_status status = length ? open_links(pool, list, UMP_READ) : ump_null_argument();
    struct walk walk = { 0 };

    if (!status)
        status = walk_to(pool, list, UMP_NIL, &walk);
    if (!status)
        *length = walk.length;
    return status;
}

ump_status ump_list_free(struct ump_pool *pool, struct ump_list *list)
{
    if (list && ump_has_nothing_to_free(pool)) {
        *list = (struct ump_list)UMP_LIST_INIT;
        return UMP_OK;
    }

    uint64_t length;
    ump_status status = ump_list_length(pool, list, &length);

    if (!status)
        status = ump_open_slots_for(pool, length);
    if (status)
        return status;
    for (ump_ref at = list->head, next; at != UMP_NIL; at = next) {
        next = ump_view_next(view_of(pool), at);
        ump_slots_give(&pool->slots, at);
        ump_note_slots(pool, &at, 1);
        ump_sanitizer_note(pool, &at, 1);
    }
    *list = (struct ump_list)UMP_LIST_INIT;
    return UMP_OK;
}
