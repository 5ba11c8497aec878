/* What two pools should hold, in plain arrays. It calls nothing of the library's. */
#pragma once

#include "beads.h"

#define CAPACITY 600
#define LISTS 3

struct row {
    uint32_t length;
    ump_ref ref[CAPACITY];
};

/* A bead's `next` and `previous` are not kept: the rows say what they must be. */
struct plain {
    struct bead bead[CAPACITY + 1];
    bool live[CAPACITY + 1];
    ump_ref owner[CAPACITY + 1]; /* whose peer it is */
    uint32_t count;
    struct row row[LISTS];
};

#define FOR_LIVE(ref, plain)                          \
    for (ump_ref ref = 1; (ref) <= CAPACITY; (ref)++) \
        if ((plain)->live[ref])

/* The ref must be vacant. */
void plain_add(struct plain *plain, ump_ref ref, uint32_t value);

/* The bead is in no list and is nobody's peer. */
void plain_remove(struct plain *plain, struct plain *other, ump_ref ref);
void plain_set_peer(struct plain *plain, struct plain *other, ump_ref ref, ump_ref peer);

void plain_link(struct plain *plain, uint32_t list, uint32_t place, ump_ref ref);
void plain_unlink(struct plain *plain, ump_ref ref);

/* The whole node, links included. */
struct bead plain_bead(const struct plain *plain, ump_ref ref);

/* Closes the holes, in list order or by ref, and gives each old ref's new one. */
void plain_compact(struct plain *plain, struct plain *other, bool by_lists, ump_ref *moved);
void plain_sort(struct plain *plain);
