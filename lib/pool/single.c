/* Reads and writes one node, wherever the pool is. */
#include "pool/acquire.h"

#include "pool/check.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include <stdlib.h>
#include <string.h>

/* One of `in` and `out` is the user's copy of the node, and the other is NULL. */
struct exchange {
    size_t offset;
    const void *in;
    void *out;
    bool with_host, with_card;
};

static int exchange_with_card(struct ump_pool *pool, const struct exchange *x, void *buffer)
{
    struct ump_device *device = pool->device;
    size_t size = pool->head.stride;
    char *card = pool->nodes.card + x->offset;
    int error = ump_hazards_join(pool, x->in ? UMP_WRITE : UMP_READ);

    if (!error)
        error = x->in ? device->cuda->copy(card, buffer, size, device->main.stream)
                      : device->cuda->copy(buffer, card, size, device->main.stream);
    if (error)
        return error;
    *(x->in ? &pool->stats.bytes_to_device : &pool->stats.bytes_to_host) += size;
    ump_hazards_note(pool, UMP_READ);
    return ump_hazards_finish(pool);
}

static int exchange_on_device(struct ump_pool *pool, const struct exchange *x)
{
    if (!x->with_card)
        return ump_hazards_wait(pool, x->in ? UMP_WRITE : UMP_READ);

    /* The user's copy may be a node across the edge of a page-locked piece, which CUDA refuses. */
    size_t size = pool->head.stride;
    void *buffer = malloc(size);

    if (!buffer)
        return UMP_CUDA_NO_MEMORY;
    if (x->in)
        memcpy(buffer, x->in, size);

    int error = exchange_with_card(pool, x, buffer);

    if (!error && x->out)
        memcpy(x->out, buffer, size);
    free(buffer);
    return error;
}

static ump_status settle(struct ump_pool *pool, const struct exchange *x)
{
    struct ump_guard guard;

    if (!x->with_card && !ump_hazards_pending(pool, x->in ? UMP_WRITE : UMP_READ))
        return UMP_OK;

    int error = ump_device_enter(pool->device, &guard);

    if (!error) {
        error = ump_device_note(pool->device, exchange_on_device(pool, x));
        ump_device_leave(pool->device, &guard);
    }
    if (pool->device->failure)
        return ump_loss_check(pool);
    return error ? ump_loss_explain(pool, error, "copy a node") : UMP_OK;
}

static ump_status exchange_slot(struct ump_pool *pool, ump_ref ref, struct exchange x)
{
    const struct ump_region *nodes = &pool->nodes;

    x.offset = (size_t)ref * pool->head.stride;

    bool unified = nodes->backend->unified, has_left = unified || x.offset < nodes->extent;

    x.with_host = nodes->host_current || !has_left;
    x.with_card = !x.with_host || (x.in && !unified && has_left && nodes->device_current);

    const ump_status status = settle(pool, &x);

    if (status || !x.with_host)
        return status;
    ump_check_open(pool);
    if (x.in)
        memmove(nodes->host + x.offset, x.in, pool->head.stride);
    else
        memmove(x.out, nodes->host + x.offset, pool->head.stride);
    ump_check_close(pool);
    return UMP_OK;
}

ump_status ump_clear_slot_zero(struct ump_pool *pool, bool *written)
{
    const size_t size = pool->head.stride;
    char *zeros = calloc(2, size);

    if (!zeros)
        return ump_pool_fail(pool, UMP_ERR_NOMEM, "out of memory to look at %s", "slot 0");

    ump_status status = exchange_slot(pool, UMP_NIL, (struct exchange){ .out = zeros + size });

    *written = !status && memcmp(zeros, zeros + size, size) != 0;
    if (*written)
        status = exchange_slot(pool, UMP_NIL, (struct exchange){ .in = zeros });
    free(zeros);
    return status;
}

static ump_status exchange(const char *call, struct ump_pool *pool, ump_ref ref, struct exchange x,
                           size_t element)
{
    if (!pool || !(x.in || x.out))
        return ump_null_argument_in(call);
    if (element && element % 4 == UMP_COMPOUND_ && element / 4 < pool->head.stride)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s: its nodes have %zu bytes, but the struct for the copy has %zu",
                             call, (size_t)pool->head.stride, element / 4);
    pthread_mutex_lock(&pool->lock);

    ump_status status = ump_admit(pool, x.in ? UMP_WRITE : UMP_READ);

    if (!status)
        status = ump_acquire_slots(pool, UMP_READ);
    if (!status && !ump_slots_is_live(&pool->slots, ref))
        status = ump_not_live(pool, x.in ? "write" : "read", ref);
    if (!status && x.in)
        ump_pool_note_write(pool, true);
    if (!status)
        status = exchange_slot(pool, ref, x);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

ump_status ump_node_read_(struct ump_pool *pool, ump_ref ref, void *node, size_t element)
{
    return exchange("ump_node_read", pool, ref, (struct exchange){ .out = node }, element);
}

ump_status ump_node_write_(struct ump_pool *pool, ump_ref ref, const void *node, size_t element)
{
    return exchange("ump_node_write", pool, ref, (struct exchange){ .in = node }, element);
}

ump_status(ump_node_read)(struct ump_pool *pool, ump_ref ref, void *node)
{
    return ump_node_read_(pool, ref, node, 0);
}

ump_status(ump_node_write)(struct ump_pool *pool, ump_ref ref, const void *node)
{
    return ump_node_write_(pool, ref, node, 0);
}
