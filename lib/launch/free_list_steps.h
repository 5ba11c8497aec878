/* Fills a launch's free list: the lowest holes of the used range, and then the slots beyond it. */
#pragma once

#include "launch/step.h"
#include <umpool/detail/free_list.h>

struct free_list_build {
    struct ump_free_list_ *free_list;
    const uint32_t *live;
    uint32_t *counts;
    ump_ref *holes;
    uint64_t *cells;
    char *chain;
    uint8_t *generations;
    uint32_t used, words, slots, allocs, stripes, ring_cells, chain_stride;
};

UMP_INLINE_ uint32_t holes_of(const struct free_list_build *s, uint32_t word)
{
    const uint32_t holes = ~s->live[word] & (word ? ~0u : ~1u);

    return word == s->words - 1 ? holes & ~0u >> (31 - (s->used - 1) % 32) : holes;
}

/* One count more than there are words, which the prefix sum turns into the total. */
UMP_STEP(free_list_count, struct free_list_build, s, word)
{
    s->counts[word] = word < s->words ? ump_count_bits(holes_of(s, word)) : 0;
}

/* Four threads to a word keep the stores of a warp close together. */
UMP_STEP(free_list_list, struct free_list_build, s, index)
{
    const uint32_t word = index / 4, from = index % 4 * 8, holes = holes_of(s, word);
    uint32_t at = s->counts[word] + ump_count_bits(holes & ((1u << from) - 1));

    for (uint32_t bit = from; bit < from + 8 && at < s->allocs; bit++)
        if (holes >> bit & 1)
            s->holes[at++] = word * 32 + bit;
}

UMP_INLINE_ void open_free_list(const struct free_list_build *s)
{
    struct ump_free_list_ *free_list = s->free_list;
    const uint32_t holes = s->words ? s->counts[s->words] : 0, first_fresh = s->used ? s->used : 1;
    const uint32_t vacant = holes + (s->slots - first_fresh);

    free_list->holes = s->holes;
    free_list->hole_count = holes;
    free_list->first_fresh = first_fresh;
    free_list->tickets = vacant < s->allocs ? vacant : s->allocs;
    free_list->stripes = s->stripes;
    free_list->spent = 0;
    free_list->ring_cells = s->ring_cells;
    free_list->cells = s->cells;
    free_list->chain = s->chain;
    free_list->generations = s->generations;
    free_list->chain_stride = s->chain_stride;
}

UMP_STEP(free_list_open, struct free_list_build, s, cell)
{
    s->cells[cell] = 0;
    if (cell < UMP_STRIPES_) {
        struct ump_stripe_ *stripe = &s->free_list->stripe[cell];

        stripe->dealt.value = stripe->given.value = stripe->taken.value = stripe->credit.value = 0;
    }
    if (!cell)
        open_free_list(s);
}

/* For an import: any slot that is vacant now may get another node. */
UMP_STEP(free_list_note_vacant, struct free_list_build, s, slot)
{
    if (slot >= s->used || !(s->live[slot / 32] >> slot % 32 & 1))
        s->generations[slot] = 1;
}
