/* Links that break if a block moves: embedded, backward, in a ring, and with a tag in them. */
#include "../witness.h"
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

struct link {
    struct link *next, **back;
};

struct node {
    long value;
    struct link link;
    unsigned long tagged; /* the node's own address, with four bits of its value */
};

#define NODE(at) ((struct node *)((char *)(at)-offsetof(struct node, link)))

static struct link global_ring;

static void exercise(struct link *ring)
{
    struct link *at, *next;
    long i, sum = 0;

    ring->next = ring;
    for (i = 0; i < 50000; i++) {
        struct node *node = on_heap(malloc(sizeof *node + i % 200));

        node->value = i;
        node->tagged = (unsigned long)node | (i & 15);
        node->link.next = ring->next;
        node->link.back = &ring->next;
        ring->next->back = &node->link.next;
        ring->next = &node->link;
    }
    for (i = 3; i > 0; i--) {
        for (at = ring->next; at != ring; at = next) {
            struct node *node = (struct node *)(NODE(at)->tagged & ~15UL);

            next = at->next;
            sum += node->value * (long)(node->tagged & 15);
            if (node->value % i == 0) {
                *at->back = next;
                next->back = at->back;
                free(node);
            }
        }
        printf("%ld %d\n", sum, ring->next == ring);
    }
}

int main(void)
{
    struct link stack_ring;

    exercise(&stack_ring);
    exercise(&global_ring);
    return 0;
}
