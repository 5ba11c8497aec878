#include "shapes.h"

static struct links global_sentinel;

static struct links *ends_of(struct chain *chain)
{
    return chain->shape == GLOBAL_SENTINEL ? &global_sentinel : &chain->sentinel.links;
}

static void *sentinel_of(struct chain *chain)
{
    return chain->shape == STACK_SENTINEL    ? (void *)&chain->sentinel
           : chain->shape == GLOBAL_SENTINEL ? &global_sentinel
                                             : NULL;
}

static void settle(void **link, void *value, bool write)
{
    if (write)
        *link = value;
    assert_ptr_equal(*link, value);
}

/* Works from the shape alone, so that it does not share the library's reading of a description. */
static void visit(struct chain *chain, struct node *const *nodes, size_t count, bool write)
{
    const enum shape shape = chain->shape;
    const bool at_links = shape == GLOBAL_SENTINEL || shape == BSD_TAILQ;
    void **link = &ends_of(chain)->next;
    void *previous = at_links ? ends_of(chain) : sentinel_of(chain);

    if (count && (shape == RING || shape == BACK_RING))
        previous = nodes[count - 1];
    for (size_t i = 0; i < count; i++) {
        settle(link, shape == GLOBAL_SENTINEL ? (void *)&nodes[i]->links : nodes[i], write);
        if (shape != SINGLE)
            settle(&nodes[i]->links.previous, previous, write);
        link = &nodes[i]->links.next;
        previous = at_links ? (void *)link : nodes[i];
    }
    settle(link, count && shape == RING ? nodes[0] : sentinel_of(chain), write);
    if (shape != SINGLE)
        settle(&ends_of(chain)->previous, previous, write);
}

void chain_link(struct chain *chain, enum shape shape, struct node *const *nodes, size_t count)
{
    *chain = (struct chain){ .shape = shape };

    struct links *ends = ends_of(chain);
    struct ump_pointer_list list = UMP_POINTER_LIST(struct node, links.next, &ends->next);

    if (shape != SINGLE) {
        list.back_link = offsetof(struct node, links.previous);
        list.tail = &ends->previous;
    }
    list.flags = shape == RING ? UMP_RING : shape == BACK_RING ? UMP_BACK_RING : 0;
    list.start = list.end = sentinel_of(chain);
    if (shape == GLOBAL_SENTINEL)
        list.target = list.back_target = list.link;
    if (shape == BSD_TAILQ) {
        list.back_target = list.link;
        list.start = list.head;
    }
    chain->list = list;
    visit(chain, nodes, count, true);
}

void chain_expect(struct chain *chain, struct node *const *nodes, size_t count)
{
    visit(chain, nodes, count, false);
}

void nodes_make(struct node **nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        nodes[i] = ump_malloc(sizeof(struct node));
        require(nodes[i], "the heap is full");
        *nodes[i] = (struct node){ .value = (int)i, .weight = 0.5 };
    }
}

void nodes_free(struct node **nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ump_free(nodes[i]);
}
