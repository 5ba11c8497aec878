/* Frees a node and then follows its link. glibc allows it for links beyond the first 16 bytes. */
#include "../witness.h"
#include <stdio.h>
#include <stdlib.h>

struct node {
    long value[3];
    struct node *volatile next;
};

int main(void)
{
    struct node *head = NULL, *node;
    long count;

    /* Enough that slabs and whole regions go back during the walk. */
    for (count = 0; count < 1500000; count++) {
        node = malloc(sizeof *node);
        node->next = head;
        head = node;
    }
    count = 0;
    for (node = on_heap(head); node; node = node->next, count++)
        free(node);
    printf("%ld\n", count);
    return 0;
}
