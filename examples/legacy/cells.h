/* The old program's list. Steps 1 and 2 use it as it is. */
#pragma once

#include "model.h"

struct cell {
    uint32_t *samples;
    int count;
    uint64_t total;
    struct cell *next;
};

static inline struct cell *build(int cells)
{
    struct cell *head = NULL;

    for (int i = 0; i < cells; i++) {
        struct cell *cell = (struct cell *)checked(malloc(sizeof *cell));

        cell->count = samples_in(i);
        cell->samples = (uint32_t *)checked(malloc(cell->count * sizeof *cell->samples));
        for (int k = 0; k < cell->count; k++)
            cell->samples[k] = first_sample(i, k);
        cell->total = 0;
        cell->next = head;
        head = cell;
    }
    return head;
}

static inline ANYWHERE void advance(struct cell *cell)
{
    for (int k = 0; k < cell->count; k++)
        cell->total += cell->samples[k] = stir(cell->samples[k]);
}

static inline uint64_t result_of(const struct cell *cell)
{
    uint64_t result = 0;

    for (; cell; cell = cell->next)
        result = result * 31 + cell->total;
    return result;
}

static inline void destroy(struct cell *head)
{
    for (struct cell *next; head; head = next) {
        next = head->next;
        free(head->samples);
        free(head);
    }
}
