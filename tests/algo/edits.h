/* A walk whose body edits its list at random, and knows which node the walk must visit next. */
#pragma once

#include <umpool.h>

struct bead {
    uint32_t id;
    ump_ref next;
};

struct string {
    struct ump_list beads, others;
    uint32_t seed, made, visits, wrong;
    ump_ref expected;
};

#define MOST_VISITS 200

static inline UMP_HOST_DEVICE uint32_t next_choice(struct string *s, uint32_t choices)
{
    s->seed = s->seed * 1664525 + 1013904223;
    return (s->seed >> 16) % choices;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FREE_NEXT(release)        \
    if (ump_view_next(view, own)) \
    release(ump_view_remove_after(view, &s->beads, own))

/* It is a macro because the host and kernels allocate and free by different calls. */
#define EDIT_AT_RANDOM(own_ref, allocate, release)                                 \
    do {                                                                           \
        const ump_ref own = own_ref;                                               \
        ump_ref before = ump_view_previous(view, &s->beads, own), fresh = UMP_NIL; \
        const uint32_t ahead = next_choice(s, 5), itself = next_choice(s, 9);      \
        bool stays = itself < 4;                                                   \
                                                                                   \
        s->wrong += own != s->expected;                                            \
        if (ahead == 1 && (fresh = allocate) != UMP_NIL)                           \
            ump_view_append(view, &s->beads, fresh);                               \
        if (ahead == 2 && (fresh = allocate) != UMP_NIL)                           \
            ump_view_insert_after(view, &s->beads, own, fresh);                    \
        if (ahead == 3)                                                            \
            FREE_NEXT(release);                                                    \
        if (itself == 1 && (fresh = allocate) != UMP_NIL)                          \
            ump_view_insert_after(view, &s->beads, before, fresh);                 \
        if (itself == 2 && before != UMP_NIL) {                                    \
            ump_view_remove(view, &s->beads, before);                              \
            release(before);                                                       \
        }                                                                          \
        if (!stays)                                                                \
            ump_view_remove(view, &s->beads, own);                                 \
        if (itself == 4 || itself == 5)                                            \
            release(own);                                                          \
        if (itself == 5 && (fresh = allocate) != UMP_NIL)                          \
            ump_view_append(view, &s->beads, fresh);                               \
        if (itself == 6)                                                           \
            ump_view_append(view, &s->others, own);                                \
        if (itself == 7)                                                           \
            ump_view_push(view, &s->others, own);                                  \
        if (itself == 8) {                                                         \
            ump_view_push(view, &s->beads, own);                                   \
            stays = before == UMP_NIL;                                             \
        }                                                                          \
        s->expected = ump_view_after_(view, &s->beads, stays ? own : before);      \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Walks each string of the first pool, whose beads are in the second. */
UMP_DECLARE_EACH(edit_strings, struct string, int);

/* Pops, frees and replaces the only bead of each string, `count` times over, in one walk. */
UMP_DECLARE_EACH(cycle_strings, struct string, uint32_t);
