/*
 * How a FOREACH loop finds its next node. <umpool/view.h> includes this.
 *
 * A step first asks whether the body left the two links around its node as they were, which is all
 * that most steps do. If not, ump_walk_resume_ works out from the links what the body did.
 */
#ifndef UMPOOL_DETAIL_WALK_H
#define UMPOOL_DETAIL_WALK_H

#include <umpool/detail/free_list.h>

/* In place of a ref whose node no longer exists. No pool has such a slot. */
#define UMP_GONE_ UINT32_MAX

/* What the walk knows of the place of its node. */
enum ump_walk_place_ {
    UMP_PLACE_KNOWN_,    /* it follows `previous`, or is first if that is UMP_NIL */
    UMP_PLACE_UNKNOWN_,  /* the node before it has been taken away */
    UMP_PLACE_ABANDONED_ /* the body takes nodes away and leaves the list pointing at them */
};

/* Members of one type are not adjacent, or gcc would pack them into a vector register. */
struct ump_walk_ {
    ump_ref previous;
    const struct ump_list *list;
    ump_ref ref;
    const ump_ref *from; /* the link that led to `ref` */
    ump_ref next;        /* the node's link, from before the body ran */
    void *node;
    ump_ref tail; /* the list's, likewise */
    uint8_t place;
    bool going;             /* false inside the body, so that `break` ends the outer loop too */
    bool tail_verified;     /* a search has shown that the body keeps the list whole */
    bool search_wasted;     /* a search for the node ran through the whole list in vain */
    uint32_t generation[2]; /* of the slots of `ref` and `next`, before the body ran */
};

UMP_ALWAYS_INLINE_ struct ump_walk_ ump_walk_start_(const struct ump_list *list)
{
    const struct ump_walk_ walk = { UMP_NIL,    list,  UMP_NIL, &list->head,
                                    list->head, NULL,  UMP_NIL, UMP_PLACE_KNOWN_,
                                    true,       false, false,   { 0, 0 } };

    return walk;
}

/* Takes what a slow step has worked out in a copy, which lets the walk stay in registers. */
UMP_ALWAYS_INLINE_ void ump_walk_adopt_(struct ump_walk_ *walk, const struct ump_walk_ *copy)
{
    walk->previous = copy->previous;
    walk->from = copy->from;
    walk->next = copy->next;
    walk->place = copy->place;
    walk->tail_verified = copy->tail_verified;
    walk->search_wasted = copy->search_wasted;
}

/*
 * The address of the node that each of this thread's walks is at, and twice the next ref. A new
 * node in such a slot could pass for the old one, so ump_alloc avoids them, and adds 1 to the cell
 * if the pool has no other slot. Loops on different lines use different pairs of cells, so they can
 * nest.
 */
#define UMP_WALK_CELLS_ 16
#define UMP_CELL_ (2 * __LINE__ % UMP_WALK_CELLS_)

UMP_BEGIN_C_
UMP_API extern __thread uintptr_t ump_walk_cells_[UMP_WALK_CELLS_];
UMP_END_C_

UMP_ALWAYS_INLINE_ void ump_walk_publish_(const void *node UMP_UNUSED_, ump_ref next UMP_UNUSED_,
                                          unsigned cell UMP_UNUSED_)
{
#ifndef __CUDA_ARCH__
    ump_walk_cells_[cell] = (uintptr_t)node;
    ump_walk_cells_[cell + 1] = 2 * (uintptr_t)next;
#endif
}

/* False if the compiler can see that the cell is as it was, so that the body called nothing. */
static inline __attribute__((always_inline)) bool
ump_body_may_call_(const struct ump_walk_ *walk UMP_UNUSED_, unsigned cell UMP_UNUSED_)
{
    return !__builtin_constant_p(ump_walk_cells_[cell] == (uintptr_t)walk->node);
}

/* Whether the slot of the walk's node, or with `ahead` of the next, has been given to another. */
static inline bool ump_walk_marked_(const struct ump_walk_ *walk, unsigned ahead, unsigned cell)
{
    return ump_walk_cells_[cell + ahead] ==
           (ahead ? 2 * (uintptr_t)walk->next : (uintptr_t)walk->node) + 1;
}

UMP_INLINE_ const ump_ref *ump_walk_link_(struct ump_view view, ump_ref ref)
{
    return (const ump_ref *)(void *)(view.base + (size_t)ref * view.stride + view.link);
}

/* Whether the list goes on through `link`, the changed link of the walk's node. */
UMP_INLINE_ bool ump_walk_continues_(struct ump_view view, struct ump_walk_ *walk, ump_ref link)
{
    const ump_ref tail = walk->list->tail, old = walk->next;
    ump_ref last = UMP_NIL;

    if (tail == UMP_NIL) /* the program keeps no tail to judge by */
        return true;
    if (tail == walk->ref || link == UMP_NIL)
        return tail == walk->ref && link == UMP_NIL;
    if (walk->tail_verified || !ump_view_has_(view, link))
        return true;
    if (old && (!ump_view_has_(view, old) || *ump_walk_link_(view, old) == link))
        return true;
    UMP_KEEP_LOOP_
    for (; link && link != old && link != walk->ref && ump_view_has_(view, link);
         link = *ump_walk_link_(view, link))
        last = link;
    walk->tail_verified = (old && link == old) || last == tail;
    return walk->tail_verified;
}

/* Whether the walk's node kept its place, although `at` now follows the node before it. */
UMP_INLINE_ bool ump_walk_stayed_(struct ump_view view, struct ump_walk_ *walk, ump_ref at)
{
    ump_ref last = walk->previous;

    /* After one search in vain the others are short, or a walk could take quadratic time. */
    UMP_KEEP_LOOP_
    for (uint32_t left = walk->search_wasted ? 64 : UINT32_MAX;
         at && at != walk->ref && at != walk->next && ump_view_has_(view, at) && left; left--) {
        last = at;
        at = *ump_walk_link_(view, at);
    }
    if (at)
        return at == walk->ref;
    walk->search_wasted = true;
    /* A chain that misses the tail is another list, to which the node before was moved. */
    return walk->list->tail && last != walk->list->tail;
}

/* Sets *after to the node that now stands in the place of the walk's, if that can be known. */
UMP_INLINE_ void ump_walk_locate_(struct ump_view view, struct ump_walk_ *walk, ump_ref *after)
{
    const struct ump_list *list = walk->list;

    *after = walk->ref;
    if (walk->place == UMP_PLACE_KNOWN_ && walk->previous) {
        const bool live = ump_view_has_(view, walk->previous);
        const ump_ref link = live ? *ump_walk_link_(view, walk->previous) : UMP_NIL;

        if (link || (live && list->tail == walk->previous))
            *after = link;
        else
            walk->place = UMP_PLACE_UNKNOWN_;
    }
    if (walk->place == UMP_PLACE_UNKNOWN_ &&
        (list->head == walk->ref || list->head == walk->next || list->head == UMP_NIL)) {
        walk->place = UMP_PLACE_KNOWN_;
        walk->previous = UMP_NIL;
    }
    if (walk->place == UMP_PLACE_KNOWN_ && !walk->previous)
        *after = list->head;
}

/*
 * After a body that may have edited the list: sets `next`. The flags say that the slot of the
 * walk's node, or of the next, now has another node.
 */
UMP_INLINE_ void ump_walk_resume_(struct ump_view view, struct ump_walk_ *walk, bool reissued,
                                  bool next_reissued)
{
    /* Otherwise a node that is last now has been moved there, past nodes still to be visited. */
    const bool may_be_last = walk->tail == walk->next;

    if (next_reissued)
        walk->next = UMP_GONE_;

    const ump_ref own = walk->ref, old = walk->next, tail = walk->list->tail;
    const bool live = ump_view_has_(view, own), kept = live && !reissued;
    const ump_ref link = live ? *ump_walk_link_(view, own) : UMP_NIL;
    bool stayed = false;
    ump_ref after;

    ump_walk_locate_(view, walk, &after);
    if (kept && link == old && (old ? ump_view_has_(view, old) : tail == own)) {
        stayed = after != old;
    } else if (walk->place == UMP_PLACE_ABANDONED_) {
        after = old;
    } else if (after != own) {
        stayed = kept && (link || (may_be_last && tail == own)) && after != old &&
                 ump_walk_stayed_(view, walk, after);
    } else if (live && (kept || walk->place == UMP_PLACE_KNOWN_) &&
               ump_walk_continues_(view, walk, link)) {
        stayed = kept;
    } else {
        after = old;
        if (walk->place == UMP_PLACE_KNOWN_)
            walk->place = UMP_PLACE_ABANDONED_;
    }
    walk->next = stayed ? link : after;
    if (stayed) {
        walk->place = UMP_PLACE_KNOWN_;
        walk->previous = own;
    }
    /* Where the place is not known, the next step must come here too. */
    walk->from = walk->place != UMP_PLACE_KNOWN_ ? NULL
                 : walk->previous                ? ump_walk_link_(view, walk->previous)
                                                 : &walk->list->head;
}

/* The usual step: true, with the walk advanced, if both links are as they were. */
UMP_ALWAYS_INLINE_ bool ump_walk_undisturbed_(struct ump_walk_ *walk, uint32_t link_offset)
{
    const ump_ref *link = (const ump_ref *)(void *)((char *)walk->node + link_offset);

    if (UMP_RARELY_(!walk->from || *link != walk->next || *walk->from != walk->ref))
        return false;
    walk->from = link;
    walk->previous = walk->ref;
    return true;
}

/* Ends the walk, with an error, rather than go on to a node that the body has freed. */
UMP_INLINE_ void ump_walk_check_next_(struct ump_view view, struct ump_walk_ *walk)
{
    if (walk->next == UMP_NIL || ump_view_has_(view, walk->next))
        return;
    if (view.log_)
        ump_log_error_(view.log_, UMP_WRONG_REF_, walk->next);
    walk->next = UMP_NIL;
}

UMP_ALWAYS_INLINE_ bool ump_view_advance_(struct ump_view view, struct ump_walk_ *walk, size_t size,
                                          unsigned access)
{
    if (!walk->going || walk->next == UMP_NIL)
        return false;
    walk->ref = walk->next;
    walk->node = view.base + (size_t)walk->ref * view.stride;
    if (UMP_RARELY_(view.log_ && (walk->ref > view.limit_[access >> 1] || size > view.stride ||
                                  view.link == UMP_NO_LINK))) {
        if (view.link == UMP_NO_LINK && view.stride) {
            ump_log_error_(view.log_, UMP_WRONG_LIST_, 0);
            return false;
        }
        if (ump_view_unusual_(view, walk->ref, size, access) != walk->node)
            return false;
    }
    walk->next = *(const ump_ref *)(void *)((char *)walk->node + view.link);
    walk->going = false;
    return true;
}

UMP_ALWAYS_INLINE_ bool ump_view_step_safe_(struct ump_view view, struct ump_walk_ *walk,
                                            size_t size, unsigned access)
{
#ifdef __CUDA_ARCH__
    if (walk->going && walk->ref && view.careful_)
#else
    if (walk->going && walk->ref)
#endif
        ump_walk_check_next_(view, walk);
    return ump_view_advance_(view, walk, size, access);
}

/* Whether the slot of the walk's node, or with `ahead` of the next, has been given to another. */
UMP_ALWAYS_INLINE_ bool ump_walk_reissued_(struct ump_view view, const struct ump_walk_ *walk,
                                           unsigned ahead, unsigned cell UMP_UNUSED_)
{
    const ump_ref ref = ahead ? walk->next : walk->ref;

    if (view.control_)
        return ump_generation_of_(view.control_, ref, view.slots) != walk->generation[ahead];
    if (!view.live)
        return view.limit_[0] == ref && view.limit_[1] != walk->generation[ahead];
#ifndef __CUDA_ARCH__
    if (view.log_)
        return ump_walk_marked_(walk, ahead, cell);
#endif
    return false;
}

UMP_ALWAYS_INLINE_ bool ump_view_step_(struct ump_view view, struct ump_walk_ *walk, size_t size,
                                       unsigned access, unsigned cell UMP_UNUSED_)
{
    const bool going = ump_view_advance_(view, walk, size, access);

    if (!going) {
        ump_walk_publish_(NULL, UMP_NIL, cell);
        return false;
    }
    walk->tail = walk->list->tail;
    walk->generation[0] = walk->generation[1] = view.limit_[1];
    if (UMP_RARELY_(view.control_)) {
        walk->generation[0] = ump_generation_of_(view.control_, walk->ref, view.slots);
        walk->generation[1] = ump_generation_of_(view.control_, walk->next, view.slots);
    }
    return true;
}

UMP_ALWAYS_INLINE_ void ump_view_after_body_(struct ump_view view, struct ump_walk_ *walk,
                                             unsigned cell)
{
    /* A kernel that can free has a careful view. The host can free in any call. */
    bool doubtful = view.careful_ || (!view.live && ump_walk_reissued_(view, walk, 0, cell));

#ifndef __CUDA_ARCH__
    if (ump_body_may_call_(walk, cell))
        doubtful =
            doubtful || ump_walk_reissued_(view, walk, 0, cell) || !ump_view_has_(view, walk->ref);
#endif
    walk->going = true;
    if (UMP_RARELY_(doubtful || !ump_walk_undisturbed_(walk, view.link))) {
        struct ump_walk_ copy = *walk;

        ump_walk_resume_(view, &copy, ump_walk_reissued_(view, walk, 0, cell),
                         ump_walk_reissued_(view, walk, 1, cell));
        ump_walk_check_next_(view, &copy);
        ump_walk_adopt_(walk, &copy);
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a name */
#define UMP_WALK_(type, var, list, step, before_body, after_body)     \
    for (struct ump_walk_ var##_walk_ = ump_walk_start_(list); step;) \
        for (type *var UMP_UNUSED_ = (type *)var##_walk_.node;        \
             !var##_walk_.going && (before_body, true); after_body)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
