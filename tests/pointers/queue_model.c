#include "queue_model.h"

#include "tests/support/fixture.h"
#include "tests/support/random.h"

void twins_init(struct twins *twins, struct ump_pool *members)
{
    for (int i = 0; i < TWINS; i++) {
        const ump_ref ref = twins->twin[i].ref = must_alloc(members);

        /* No macro may depend on what a new node's entries hold. */
        *UMP_AT(struct member, members, ref) = (struct member){ ref, { ref }, { ref, ref } };
    }
    for (int side = 0; side < 2; side++) {
        SLIST_INIT(&twins->stack[side]);
        TAILQ_INIT(&twins->queue[side]);
    }
}

/* glibc lacks CONCAT, SWAP and the SAFE loops in one family or both, so they are spelt out. */
static void stack_concat(struct twin_stack *stack, struct twin_stack *other)
{
    struct twin **link = &SLIST_FIRST(stack);

    while (*link)
        link = &SLIST_NEXT(*link, in_stack);
    *link = SLIST_FIRST(other);
    SLIST_INIT(other);
}

static void stack_move_odd(struct twin_stack *stack, struct twin_stack *other)
{
    for (struct twin *twin = SLIST_FIRST(stack), *next; twin; twin = next) {
        next = SLIST_NEXT(twin, in_stack);
        if (twin->ref % 2) {
            SLIST_REMOVE(stack, twin, twin, in_stack);
            SLIST_INSERT_HEAD(other, twin, in_stack);
        }
    }
}

static void queue_move_odd(struct twin_queue *queue, struct twin_queue *other, bool reverse)
{
    struct twin *twin = reverse ? TAILQ_LAST(queue, twin_queue) : TAILQ_FIRST(queue);

    for (struct twin *next; twin; twin = next) {
        next = reverse ? TAILQ_PREV(twin, twin_queue, in_queue) : TAILQ_NEXT(twin, in_queue);
        if (twin->ref % 2) {
            TAILQ_REMOVE(queue, twin, in_queue);
            TAILQ_INSERT_TAIL(other, twin, in_queue);
        }
    }
}

static void apply_to_stack(struct twins *twins, struct op op, struct twin *out, struct twin *in)
{
    struct twin_stack *stack = &twins->stack[op.side], *other = &twins->stack[!op.side];
    struct twin_stack spare = *stack;
    struct twin *next = SLIST_NEXT(in, in_stack);

    if (op.kind == STACK_INSERT_HEAD)
        SLIST_INSERT_HEAD(stack, out, in_stack);
    else if (op.kind == STACK_INSERT_AFTER)
        SLIST_INSERT_AFTER(in, out, in_stack);
    else if (op.kind == STACK_REMOVE_HEAD)
        SLIST_REMOVE_HEAD(stack, in_stack);
    else if (op.kind == STACK_REMOVE_AFTER)
        SLIST_REMOVE(stack, next, twin, in_stack);
    else if (op.kind == STACK_REMOVE)
        SLIST_REMOVE(stack, in, twin, in_stack);
    else if (op.kind == STACK_CONCAT)
        stack_concat(stack, other);
    else if (op.kind == STACK_SWAP)
        *stack = *other, *other = spare;
    else if (op.kind == STACK_INIT)
        SLIST_INIT(stack);
    else
        stack_move_odd(stack, other);
}

static void apply_to_queue(struct twins *twins, struct op op, struct twin *out, struct twin *in)
{
    struct twin_queue *queue = &twins->queue[op.side], *other = &twins->queue[!op.side];
    struct twin_queue spare = TAILQ_HEAD_INITIALIZER(spare);

    if (op.kind == QUEUE_INSERT_HEAD) {
        TAILQ_INSERT_HEAD(queue, out, in_queue);
    } else if (op.kind == QUEUE_INSERT_TAIL) {
        TAILQ_INSERT_TAIL(queue, out, in_queue);
    } else if (op.kind == QUEUE_INSERT_AFTER) {
        TAILQ_INSERT_AFTER(queue, in, out, in_queue);
    } else if (op.kind == QUEUE_INSERT_BEFORE) {
        TAILQ_INSERT_BEFORE(in, out, in_queue);
    } else if (op.kind == QUEUE_REMOVE) {
        TAILQ_REMOVE(queue, in, in_queue);
    } else if (op.kind == QUEUE_CONCAT) {
        TAILQ_CONCAT(queue, other, in_queue);
    } else if (op.kind == QUEUE_SWAP) {
        TAILQ_CONCAT(&spare, queue, in_queue);
        TAILQ_CONCAT(queue, other, in_queue);
        TAILQ_CONCAT(other, &spare, in_queue);
    } else if (op.kind == QUEUE_INIT) {
        TAILQ_INIT(queue);
    } else {
        queue_move_odd(queue, op.kind == QUEUE_REMOVE_ODD ? &spare : other,
                       op.kind == QUEUE_MOVE_ODD_REVERSE);
    }
}

/* The side whose stack, or queue, holds the twin; -1 for neither. */
static int side_of(struct twins *twins, const struct twin *twin, bool stack)
{
    for (int side = 0; side < 2; side++)
        for (struct twin *at = stack ? SLIST_FIRST(&twins->stack[side])
                                     : TAILQ_FIRST(&twins->queue[side]);
             at; at = stack ? SLIST_NEXT(at, in_stack) : TAILQ_NEXT(at, in_queue))
            if (at == twin)
                return side;
    return -1;
}

struct op twins_step(struct twins *twins, uint64_t *seed)
{
    for (;;) {
        struct twin *out = &twins->twin[random_below(seed, TWINS)];
        struct twin *in = &twins->twin[random_below(seed, TWINS)];
        struct op op = { .outsider = out->ref, .insider = in->ref };

        op.kind = (enum op_kind)random_below(seed, OP_KINDS);
        op.side = random_below(seed, 2);

        const bool stack = op.kind < QUEUE_INSERT_HEAD;
        const bool at_end = op.kind == STACK_INSERT_HEAD || op.kind == QUEUE_INSERT_HEAD ||
                            op.kind == QUEUE_INSERT_TAIL;
        const bool beside = op.kind == STACK_INSERT_AFTER || op.kind == QUEUE_INSERT_AFTER ||
                            op.kind == QUEUE_INSERT_BEFORE;
        const bool removes =
            (op.kind >= STACK_REMOVE_HEAD && op.kind <= STACK_REMOVE) || op.kind == QUEUE_REMOVE;

        if ((at_end || beside) && side_of(twins, out, stack) >= 0)
            continue;
        if ((beside || removes) && side_of(twins, in, stack) != (int)op.side)
            continue;
        if (op.kind == STACK_REMOVE_AFTER && !SLIST_NEXT(in, in_stack))
            continue;
        /* The operations on whole lists are rarer, so that the lists grow. */
        if (!at_end && !beside && !removes && random_below(seed, 8))
            continue;
        (stack ? apply_to_stack : apply_to_queue)(twins, op, out, in);
        return op;
    }
}

uint32_t twins_digest(struct twins *twins)
{
    uint32_t digest = 0;
    struct twin *twin;

    /* clang-format off */
    for (int side = 0; side < 2; side++) {
        digest = digest_add(digest, SLIST_EMPTY(&twins->stack[side]));
        SLIST_FOREACH(twin, &twins->stack[side], in_stack)
            digest = digest_add(digest, twin->ref);
        digest = digest_add(digest, TAILQ_EMPTY(&twins->queue[side]));
        TAILQ_FOREACH(twin, &twins->queue[side], in_queue)
            digest = digest_add(digest, twin->ref);
        TAILQ_FOREACH_REVERSE(twin, &twins->queue[side], twin_queue, in_queue)
            digest = digest_add(digest, twin->ref);
    }
    /* clang-format on */
    return digest;
}
