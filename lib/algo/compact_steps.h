/*
 * Nodes are gathered into a copy in their new order, which is then written back. Only the reads
 * are random, and a thread moves one piece of a node, so that its neighbours' accesses coalesce.
 */
#pragma once

#include "algo/steps.h"
#include "launch/step.h"

struct bad_link {
    ump_ref holder; /* the lowest, or UINT32_MAX */
    ump_ref to;
    uint32_t offset;
};

/* The lowest ref of each kind among the nodes outside the order, or UINT32_MAX. */
struct loose_ends {
    ump_ref head;  /* no known link leads to it */
    ump_ref moves; /* it is such a head, or a tail that no declared link leads to, and it moves */
};

struct compaction {
    struct ump_view view;
    struct ump_order_view order; /* all zero if there is none */
    struct ump_heads heads;
    ump_ref *moved;  /* the new ref, by the old */
    ump_ref *source; /* the old ref, by the new less 1 */
    uint32_t live;

    /* These share memory, as they are needed at different times */
    uint32_t *counts;
    char *copy;

    /* The links that are being checked or rewritten */
    struct ump_view holders;
    uint32_t offset, count;
    struct bad_link *bad;

    /* By slot, in the memory of `copy`: whether the config's link, or a declared one, leads there
     */
    uint8_t *followed, *declared;
    struct loose_ends *loose;

    uint32_t first;         /* the index in `source` at which this batch starts */
    uint32_t width, pieces; /* of a piece in bytes, and how many a node has */
};

/* How many of a node's links come before the first that leads to no node. */
UMP_INLINE_ uint32_t good_links(const struct compaction *c, ump_ref holder)
{
    const ump_ref *links = ump_view_link_(c->holders, holder, c->offset);
    uint32_t good = 0;

    while (good < c->count && (links[good] == UMP_NIL || ump_view_live(c->view, links[good])))
        good++;
    return good;
}

UMP_STEP(compact_check_links, struct compaction, c, slot)
{
    if (ump_view_live(c->holders, slot) && good_links(c, slot) < c->count)
        ump_atomic_min_u32(&c->bad->holder, slot);
}

UMP_STEP(compact_describe_link, struct compaction, c, only)
{
    struct bad_link *bad = &c->bad[only];

    bad->offset = c->offset + good_links(c, bad->holder) * (uint32_t)sizeof(ump_ref);
    bad->to = *ump_view_link_(c->holders, bad->holder, bad->offset);
}

/* Runs for one index more than the bitmap has words. */
UMP_STEP(compact_count, struct compaction, c, word)
{
    c->counts[word] = (uint64_t)word * 32 < c->view.slots ? ump_count_bits(c->view.live[word]) : 0;
}

UMP_STEP(compact_flag_unlisted, struct compaction, c, slot)
{
    const bool live = ump_view_live(c->view, slot);
    const uint32_t rank = live ? ump_order_view_rank(c->order, slot) : UMP_NO_RANK;

    c->moved[slot] = rank == UMP_NO_RANK ? UMP_NIL : rank + 1;
    c->counts[slot] = live && rank == UMP_NO_RANK;
}

UMP_STEP(compact_place_unlisted, struct compaction, c, slot)
{
    if (c->moved[slot] == UMP_NIL && ump_view_live(c->view, slot)) {
        const uint32_t index = c->order.length + c->counts[slot];

        c->moved[slot] = index + 1;
        c->source[index] = slot;
    }
}

/* With no unlisted nodes, a live node's rank needs no random access to confirm it. */
UMP_STEP(compact_map_ranks, struct compaction, c, slot)
{
    c->moved[slot] = ump_view_live(c->view, slot) ? c->order.rank_[slot] + 1 : UMP_NIL;
}

UMP_INLINE_ ump_ref moved(const struct compaction *c, ump_ref old)
{
    return old < c->view.slots ? c->moved[old] : UMP_NIL;
}

UMP_INLINE_ bool is_unlisted(const struct compaction *c, ump_ref slot)
{
    return c->moved[slot] > c->order.length;
}

UMP_STEP(compact_mark_followed, struct compaction, c, slot)
{
    if (is_unlisted(c, slot) && ump_view_live(c->view, ump_view_next(c->view, slot)))
        c->followed[ump_view_next(c->view, slot)] = true;
}

UMP_STEP(compact_mark_declared, struct compaction, c, slot)
{
    for (uint32_t i = 0; i < c->count && ump_view_live(c->holders, slot); i++)
        c->declared[ump_view_link_(c->holders, slot, c->offset)[i]] = true;
}

UMP_STEP(compact_find_loose_ends, struct compaction, c, slot)
{
    if (!is_unlisted(c, slot) || c->declared[slot])
        return;
    if (!c->followed[slot])
        ump_atomic_min_u32(&c->loose->head, slot);
    if (c->moved[slot] != slot &&
        (!c->followed[slot] || !ump_view_live(c->view, ump_view_next(c->view, slot))))
        ump_atomic_min_u32(&c->loose->moves, slot);
}

UMP_STEP(compact_rewrite_links, struct compaction, c, slot)
{
    if (!ump_view_live(c->holders, slot))
        return;

    ump_ref *links = ump_view_link_(c->holders, slot, c->offset);

    for (uint32_t i = 0; i < c->count; i++)
        links[i] = moved(c, links[i]);
}

UMP_STEP(compact_heads, struct compaction, c, list)
{
    struct ump_list *ends = ump_heads_at(&c->heads, list);
    const uint32_t start = c->order.starts_[list], end = c->order.starts_[list + 1];

    if (!ends)
        return;
    ends->head = start < end ? start + 1 : UMP_NIL;
    ends->tail = start < end ? end : UMP_NIL;
}

struct __attribute__((aligned(16), may_alias)) piece16 {
    uint32_t word[4];
};

struct __attribute__((aligned(8), may_alias)) piece8 {
    uint32_t word[2];
};

UMP_INLINE_ void copy_piece(char *to, const char *from, uint32_t width)
{
    if (width == 16)
        *(struct piece16 *)to = *(const struct piece16 *)from;
    else if (width == 8)
        *(struct piece8 *)to = *(const struct piece8 *)from;
    else if (width == 4)
        *(uint32_t *)to = *(const uint32_t *)from;
    else
        *to = *from;
}

/* A listed node's neighbours are known without the map. `gap` is the rank after the link's span. */
UMP_INLINE_ ump_ref new_link(const struct compaction *c, uint32_t index, uint32_t offset,
                             uint32_t gap, ump_ref neighbour_ref)
{
    if (index >= c->order.length)
        return moved(c, *ump_view_link_(c->view, c->source[index], offset));
    return ump_order_is_first_(c->order, gap) ? UMP_NIL : neighbour_ref;
}

UMP_STEP(compact_gather, struct compaction, c, piece)
{
    const uint32_t index = c->first + piece / c->pieces, at = piece % c->pieces * c->width;
    const uint32_t link = c->view.link, back_link = c->view.back_link;
    char *node = c->copy + (size_t)index * c->view.stride;

    copy_piece(node + at, (const char *)ump_view_at(c->view, c->source[index]) + at, c->width);
    if (link - at < c->width)
        *(ump_ref *)(node + link) = new_link(c, index, link, index + 1, index + 2);
    if (back_link - at < c->width)
        *(ump_ref *)(node + back_link) = new_link(c, index, back_link, index, index);
}

/* A step, since CUDA refuses a copy that spans two page-locked pieces of a mapped pool. */
UMP_STEP(compact_write_back, struct compaction, c, piece)
{
    const size_t at = (size_t)c->first * c->view.stride + (size_t)piece * c->width;

    copy_piece((char *)ump_view_at(c->view, 1) + at, c->copy + at, c->width);
}

UMP_STEP(compact_bitmap, struct compaction, c, word)
{
    const uint32_t last = c->live / 32;
    const uint32_t bits = word < last    ? UINT32_MAX
                          : word == last ? UINT32_MAX >> (31 - c->live % 32)
                                         : 0;

    c->view.live[word] = word ? bits : bits & ~1u;
}

UMP_STEP(compact_order, struct compaction, c, rank)
{
    c->order.nth_[rank] = rank + 1;
    c->order.rank_[rank + 1] = rank;
}
