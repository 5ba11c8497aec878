/* One node type, linked in each of the ways that old programs use. */
#pragma once

#include "tests/support/fixture.h"

struct links {
    void *next, *previous;
};

struct node {
    int value;
    struct links links;
    double weight;
};

enum shape {
    SINGLE,          /* no back link and no tail */
    DOUBLE,          /* NULL at both ends, with a tail */
    RING,            /* doubly linked */
    BACK_RING,       /* the first node's back link is the tail */
    STACK_SENTINEL,  /* a whole node in the chain */
    GLOBAL_SENTINEL, /* bare links, and all links point at links */
    BSD_TAILQ,       /* links point at nodes, and back links at link fields */
    SHAPES
};

struct chain {
    enum shape shape;
    struct node sentinel; /* its links are the head and the tail, but for GLOBAL_SENTINEL */
    struct ump_pointer_list list;
};

/* Links the nodes in that order, and describes the list. */
void chain_link(struct chain *chain, enum shape shape, struct node *const *nodes, size_t count);

/* Every link, back link, head and tail must be as chain_link leaves them. */
void chain_expect(struct chain *chain, struct node *const *nodes, size_t count);

/* Nodes from the heap, with values from 0. */
void nodes_make(struct node **nodes, size_t count);
void nodes_free(struct node **nodes, size_t count);

/* The latest failure's message holds the text. */
#define assert_fails(call, status, text) assert_refused(call, status, text, text)
