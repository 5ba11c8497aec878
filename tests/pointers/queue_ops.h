/* Operations through every macro of <umpool/queue.h>, for host and device. */
#pragma once

#include <umpool.h>
#include <umpool/queue.h>

/* Each is in at most one stack and one queue. */
struct member {
    uint32_t value;
    UMP_SLIST_ENTRY in_stack;
    UMP_TAILQ_ENTRY in_queue;
};

UMP_SLIST_HEAD(stack);
UMP_TAILQ_HEAD(queue);

struct heads {
    struct stack stack[2];
    struct queue queue[2];
};

enum op_kind {
    STACK_INSERT_HEAD,
    STACK_INSERT_AFTER,
    STACK_REMOVE_HEAD,
    STACK_REMOVE_AFTER,
    STACK_REMOVE,
    STACK_CONCAT,
    STACK_SWAP,
    STACK_INIT,
    STACK_MOVE_ODD,
    QUEUE_INSERT_HEAD,
    QUEUE_INSERT_TAIL,
    QUEUE_INSERT_AFTER,
    QUEUE_INSERT_BEFORE,
    QUEUE_REMOVE,
    QUEUE_CONCAT,
    QUEUE_SWAP,
    QUEUE_INIT,
    QUEUE_MOVE_ODD,
    QUEUE_MOVE_ODD_REVERSE,
    QUEUE_REMOVE_ODD,
    OP_KINDS
};

struct op {
    enum op_kind kind;
    unsigned side;
    ump_ref outsider, insider; /* a node in no list of that family, and one in this side's */
};

#define SCRIPT_OPS 200

struct script {
    struct heads heads;
    struct op op[SCRIPT_OPS];
    uint32_t digest;
};

/* Scripts, members. Applies each script's operations, and digests its lists. */
UMP_DECLARE_EACH(run_scripts, struct script, int);

static inline UMP_HOST_DEVICE uint32_t value_of(struct ump_view view, ump_ref ref)
{
    return UMP_VIEW_AT(struct member, view, ref)->value;
}

static inline UMP_HOST_DEVICE void apply_op(struct ump_view view, struct heads *heads, struct op op)
{
    struct stack *stack = &heads->stack[op.side], *other_stack = &heads->stack[!op.side];
    struct queue *queue = &heads->queue[op.side], *other_queue = &heads->queue[!op.side];
    ump_ref ref, spare;

    switch (op.kind) {
    case STACK_INSERT_HEAD:
        UMP_SLIST_INSERT_HEAD(view, stack, op.outsider, struct member, in_stack);
        break;
    case STACK_INSERT_AFTER:
        UMP_SLIST_INSERT_AFTER(view, op.insider, op.outsider, struct member, in_stack);
        break;
    case STACK_REMOVE_HEAD:
        UMP_SLIST_REMOVE_HEAD(view, stack, struct member, in_stack);
        break;
    case STACK_REMOVE_AFTER:
        UMP_SLIST_REMOVE_AFTER(view, op.insider, struct member, in_stack);
        break;
    case STACK_REMOVE:
        UMP_SLIST_REMOVE(view, stack, op.insider, struct member, in_stack);
        break;
    case STACK_CONCAT:
        UMP_SLIST_CONCAT(view, stack, other_stack, struct member, in_stack);
        break;
    case STACK_SWAP:
        UMP_SLIST_SWAP(stack, other_stack);
        break;
    case STACK_INIT:
        UMP_SLIST_INIT(stack);
        break;
    case STACK_MOVE_ODD:
        UMP_SLIST_FOREACH_SAFE (ref, view, stack, struct member, in_stack, spare)
            if (value_of(view, ref) % 2) {
                UMP_SLIST_REMOVE(view, stack, ref, struct member, in_stack);
                UMP_SLIST_INSERT_HEAD(view, other_stack, ref, struct member, in_stack);
            }
        break;
    case QUEUE_INSERT_HEAD:
        UMP_TAILQ_INSERT_HEAD(view, queue, op.outsider, struct member, in_queue);
        break;
    case QUEUE_INSERT_TAIL:
        UMP_TAILQ_INSERT_TAIL(view, queue, op.outsider, struct member, in_queue);
        break;
    case QUEUE_INSERT_AFTER:
        UMP_TAILQ_INSERT_AFTER(view, queue, op.insider, op.outsider, struct member, in_queue);
        break;
    case QUEUE_INSERT_BEFORE:
        UMP_TAILQ_INSERT_BEFORE(view, queue, op.insider, op.outsider, struct member, in_queue);
        break;
    case QUEUE_REMOVE:
        UMP_TAILQ_REMOVE(view, queue, op.insider, struct member, in_queue);
        break;
    case QUEUE_CONCAT:
        UMP_TAILQ_CONCAT(view, queue, other_queue, struct member, in_queue);
        break;
    case QUEUE_SWAP:
        UMP_TAILQ_SWAP(queue, other_queue);
        break;
    case QUEUE_INIT:
        UMP_TAILQ_INIT(queue);
        break;
    case QUEUE_MOVE_ODD:
        UMP_TAILQ_FOREACH_SAFE (ref, view, queue, struct member, in_queue, spare)
            if (value_of(view, ref) % 2) {
                UMP_TAILQ_REMOVE(view, queue, ref, struct member, in_queue);
                UMP_TAILQ_INSERT_TAIL(view, other_queue, ref, struct member, in_queue);
            }
        break;
    case QUEUE_MOVE_ODD_REVERSE:
        UMP_TAILQ_FOREACH_REVERSE_SAFE (ref, view, queue, struct member, in_queue, spare)
            if (value_of(view, ref) % 2) {
                UMP_TAILQ_REMOVE(view, queue, ref, struct member, in_queue);
                UMP_TAILQ_INSERT_TAIL(view, other_queue, ref, struct member, in_queue);
            }
        break;
    default: /* glibc has no SAFE loops, so old code removes inside the plain one */
        UMP_TAILQ_FOREACH (ref, view, queue, struct member, in_queue)
            if (value_of(view, ref) % 2)
                UMP_TAILQ_REMOVE(view, queue, ref, struct member, in_queue);
    }
}

static inline UMP_HOST_DEVICE uint32_t digest_add(uint32_t digest, uint32_t value)
{
    return (digest ^ value) * 16777619u + 1;
}

static inline UMP_HOST_DEVICE uint32_t digest_of(struct ump_view view, const struct heads *heads)
{
    uint32_t digest = 0;
    ump_ref ref;

    for (int side = 0; side < 2; side++) {
        digest = digest_add(digest, UMP_SLIST_EMPTY(&heads->stack[side]));
        UMP_SLIST_FOREACH (ref, view, &heads->stack[side], struct member, in_stack)
            digest = digest_add(digest, value_of(view, ref));
        digest = digest_add(digest, UMP_TAILQ_EMPTY(&heads->queue[side]));
        UMP_TAILQ_FOREACH (ref, view, &heads->queue[side], struct member, in_queue)
            digest = digest_add(digest, value_of(view, ref));
        UMP_TAILQ_FOREACH_REVERSE (ref, view, &heads->queue[side], struct member, in_queue)
            digest = digest_add(digest, value_of(view, ref));
    }
    return digest;
}
