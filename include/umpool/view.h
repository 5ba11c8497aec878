/*
 * Views, and the list primitives over them. All of it compiles for host and device, and checks
 * only a launch's refs, with UMPOOL_CHECK. <umpool/list.h> has the same operations, checked, for a
 * pool on the host.
 */
#ifndef UMPOOL_VIEW_H
#define UMPOOL_VIEW_H

#include <umpool/atomic.h>

/** In place of a link's offset: the node has no such link. */
#define UMP_NO_LINK UINT32_MAX

/** Where a pool's nodes are, for one side and for a limited time. Pass it by value. */
struct ump_view {
    char *base;         /**< node `ref` is at base + ref * stride */
    uint32_t *live;     /**< bit ref % 32 of word ref / 32 is set if the node is live */
    void *control_;     /* the allocator's state, in a launch that allocates or frees */
    uint32_t stride;    /**< bytes from one node to the next */
    uint32_t link;      /**< offset of the link that lists follow */
    uint32_t back_link; /**< offset of the link to the previous node */
    uint32_t slots;     /**< every live ref is below this */
    ump_ref *check_;    /* with UMPOOL_CHECK, where a launch notes a ref that is not live */
};

/** A list is a plain value: copy it, or keep it in a node. All zeros is the empty list. */
struct ump_list {
    ump_ref head, tail;
};

/* clang-format off */
#define UMP_LIST_INIT { UMP_NIL, UMP_NIL }
/* clang-format on */

/* A bad ref is noted, and leads to slot 0, which belongs to no node. */
UMP_INLINE_ ump_ref ump_view_check_(struct ump_view view, ump_ref ref)
{
    if (ref == UMP_NIL ||
        (ref < view.slots && ump_atomic_load_u32(&view.live[ref / 32]) >> ref % 32 & 1))
        return ref;
    ump_atomic_store_u32(view.check_, ref);
    return UMP_NIL;
}

UMP_INLINE_ void *ump_view_at(struct ump_view view, ump_ref ref)
{
    if (__builtin_expect(view.check_ != NULL, 0))
        ref = ump_view_check_(view, ref);
    return view.base + (size_t)ref * view.stride;
}

/* For the node that a launch visits, which needs no check. */
#define UMP_VISITED_(type, view, ref) ((type *)(void *)(view).base + (ref))

/** A pointer to node `ref`, which must be live. */
#define UMP_VIEW_AT(type, view, ref) ((type *)ump_view_at(view, ref))

/** Whether `slot` holds a node. Any number may be asked about, such as a thread's index. */
UMP_INLINE_ bool ump_view_live(struct ump_view view, uint64_t slot)
{
    return slot < view.slots && (view.live[slot / 32] >> slot % 32 & 1);
}

UMP_INLINE_ ump_ref *ump_view_link_(struct ump_view view, ump_ref ref, uint32_t offset)
{
    return (ump_ref *)(void *)((char *)ump_view_at(view, ref) + offset);
}

UMP_INLINE_ ump_ref ump_view_next(struct ump_view view, ump_ref ref)
{
    return *ump_view_link_(view, ref, view.link);
}

/** The node before `ref`, which is in the list. Without a back link this walks from the head. */
UMP_INLINE_ ump_ref ump_view_previous(struct ump_view view, const struct ump_list *list,
                                      ump_ref ref)
{
    ump_ref previous = UMP_NIL;

    if (view.back_link != UMP_NO_LINK)
        return *ump_view_link_(view, ref, view.back_link);
    for (ump_ref at = list->head; at != ref && at != UMP_NIL; at = ump_view_next(view, at))
        previous = at;
    return previous;
}

/* Makes `right` follow `left`. UMP_NIL stands for the list's own end. */
UMP_INLINE_ void ump_view_join_(struct ump_view view, struct ump_list *list, ump_ref left,
                                ump_ref right)
{
    if (left == UMP_NIL)
        list->head = right;
    else
        *ump_view_link_(view, left, view.link) = right;
    if (right == UMP_NIL)
        list->tail = left;
    else if (view.back_link != UMP_NO_LINK)
        *ump_view_link_(view, right, view.back_link) = left;
}

UMP_INLINE_ ump_ref ump_view_after_(struct ump_view view, const struct ump_list *list,
                                    ump_ref after)
{
    return after == UMP_NIL ? list->head : ump_view_next(view, after);
}

/** Puts `ref`, which is in no list, behind `after`, or first if that is UMP_NIL. */
UMP_INLINE_ void ump_view_insert_after(struct ump_view view, struct ump_list *list, ump_ref after,
                                       ump_ref ref)
{
    ump_view_join_(view, list, ref, ump_view_after_(view, list, after));
    ump_view_join_(view, list, after, ref);
}

UMP_INLINE_ void ump_view_push(struct ump_view view, struct ump_list *list, ump_ref ref)
{
    ump_view_insert_after(view, list, UMP_NIL, ref);
}

UMP_INLINE_ void ump_view_append(struct ump_view view, struct ump_list *list, ump_ref ref)
{
    ump_view_join_(view, list, list->tail, ref);
    ump_view_join_(view, list, ref, UMP_NIL);
}

/**
 * Unlinks the node behind `after`, or the first if that is UMP_NIL, and clears its links.
 * @return the node, which is still live, or UMP_NIL if there is none.
 */
UMP_INLINE_ ump_ref ump_view_remove_after(struct ump_view view, struct ump_list *list,
                                          ump_ref after)
{
    ump_ref ref = ump_view_after_(view, list, after);

    if (ref == UMP_NIL)
        return UMP_NIL;
    ump_view_join_(view, list, after, ump_view_next(view, ref));
    *ump_view_link_(view, ref, view.link) = UMP_NIL;
    if (view.back_link != UMP_NO_LINK)
        *ump_view_link_(view, ref, view.back_link) = UMP_NIL;
    return ref;
}

UMP_INLINE_ ump_ref ump_view_pop(struct ump_view view, struct ump_list *list)
{
    return ump_view_remove_after(view, list, UMP_NIL);
}

/** Unlinks `ref`, which is in the list. It takes constant time only with a back link. */
UMP_INLINE_ void ump_view_remove(struct ump_view view, struct ump_list *list, ump_ref ref)
{
    ump_view_remove_after(view, list, ump_view_previous(view, list, ref));
}

/** Moves all of `other` behind `after`, or to the front if that is UMP_NIL, and empties `other`. */
UMP_INLINE_ void ump_view_splice(struct ump_view view, struct ump_list *list, ump_ref after,
                                 struct ump_list *other)
{
    if (other->head == UMP_NIL)
        return;
    ump_view_join_(view, list, other->tail, ump_view_after_(view, list, after));
    ump_view_join_(view, list, after, other->head);
    other->head = other->tail = UMP_NIL;
}

struct ump_walk_ {
    ump_ref ref, next;
    bool going; /* false inside the body, so that `break` ends the outer loop too */
    void *node;
};

UMP_INLINE_ bool ump_view_step_(struct ump_view view, struct ump_walk_ *walk)
{
    if (!walk->going || walk->next == UMP_NIL)
        return false;
    walk->ref = walk->next;
    walk->node = ump_view_at(view, walk->ref);
    walk->next = ump_view_next(view, walk->ref);
    walk->going = false;
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a name */
#define UMP_WALK_(type, var, list, step)                                              \
    for (struct ump_walk_ var##_walk_ = { UMP_NIL, (list)->head, true, NULL }; step;) \
        for (type *var UMP_UNUSED_ = (type *)var##_walk_.node; !var##_walk_.going;    \
             var##_walk_.going = true)
/* NOLINTEND(bugprone-macro-parentheses) */

/**
 * Runs the next statement with `type *var` at each node of the list in turn. The link is read
 * before the body runs, so the body may unlink or free its own node.
 */
#define UMP_VIEW_FOREACH(type, var, view, list) \
    UMP_WALK_(type, var, list, ump_view_step_(view, &var##_walk_))

/** Inside UMP_FOREACH or UMP_VIEW_FOREACH: the ref of the node that `var` points to. */
#define UMP_REF(var) ((ump_ref)var##_walk_.ref)

#endif
