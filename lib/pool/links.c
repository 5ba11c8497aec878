/* The links that users declare beyond those of a config. */
#include "pool/pool.h"

#include <stdlib.h>
#include <umpool/compact.h>

static bool overlap(const struct ump_link *a, const struct ump_link *b)
{
    return a->offset < b->offset + b->count * sizeof(ump_ref) &&
           b->offset < a->offset + a->count * sizeof(ump_ref);
}

/* Copies out the first link of the holder's, declared or of its config, that shares a byte. */
static bool find_overlap(const struct ump_link *link, struct ump_link *known)
{
    struct ump_pool *pool = link->holder;
    const uint32_t own[] = { pool->head.link, pool->head.back_link };

    for (size_t i = 0; i < UMP_COUNT(own); i++) {
        *known = (struct ump_link){ .target = pool, .offset = own[i], .count = 1 };
        if (own[i] != UMP_NO_LINK && overlap(link, known))
            return true;
    }
    for (const struct ump_link *other = pool->links_out; other; other = other->next_out) {
        *known = *other;
        if (overlap(link, known))
            return true;
    }
    return false;
}

static bool same(const struct ump_link *a, const struct ump_link *b)
{
    return a->offset == b->offset && a->count == b->count && a->target == b->target;
}

bool ump_link_clashes(const struct ump_link *link)
{
    struct ump_link known;

    pthread_mutex_lock(&link->holder->memory.runtime->lock);
    const bool taken = find_overlap(link, &known);
    pthread_mutex_unlock(&link->holder->memory.runtime->lock);
    return taken && !same(link, &known);
}

ump_status ump_pool_add_link(struct ump_pool *pool, size_t offset, size_t count,
                             struct ump_pool *target)
{
    if (!pool || !target)
        return ump_null_argument();

    const size_t stride = pool->head.stride;

    if (offset % sizeof(ump_ref) || stride % sizeof(ump_ref) || offset >= stride || !count ||
        count > (stride - offset) / sizeof(ump_ref))
        return ump_pool_fail(
            pool, UMP_ERR_INVALID,
            "%s: %zu refs at offset %zu are misaligned, or not within the %zu-byte node", __func__,
            count, offset, stride);

    struct ump_link *link = malloc(sizeof *link), known;

    if (!link)
        return ump_pool_fail(pool, UMP_ERR_NOMEM, "%s: out of memory", __func__);
    pthread_mutex_lock(&pool->memory.runtime->lock);
    *link = (struct ump_link){ pool,
                               target,
                               (uint32_t)offset,
                               (uint32_t)count,
                               pool->links_out,
                               target->links_in,
                               &target->links_in };

    const bool taken = find_overlap(link, &known);

    if (!taken && link->next_in)
        link->next_in->from_in = &link->next_in;
    if (!taken)
        pool->links_out = target->links_in = link;
    pthread_mutex_unlock(&pool->memory.runtime->lock);
    if (!taken)
        return UMP_OK;

    const bool repeats = same(link, &known);

    free(link);
    if (repeats)
        return UMP_OK;
    return ump_pool_fail(pool, UMP_ERR_INVALID,
                         "%s: the link at offset %zu overlaps a different one at offset %zu",
                         __func__, offset, (size_t)known.offset);
}

struct ump_link *ump_links_into(struct ump_pool *target, size_t spare, size_t *count)
{
    size_t total = spare;

    pthread_mutex_lock(&target->memory.runtime->lock);
    for (const struct ump_link *link = target->links_in; link; link = link->next_in)
        total++;

    struct ump_link *copy = malloc(ump_max(total, 1) * sizeof *copy);

    *count = 0;
    for (const struct ump_link *link = target->links_in; link && copy; link = link->next_in)
        copy[(*count)++] = *link;
    pthread_mutex_unlock(&target->memory.runtime->lock);
    return copy;
}

struct ump_link *ump_links_from(struct ump_pool *holder, size_t *count)
{
    size_t total = 0;

    pthread_mutex_lock(&holder->memory.runtime->lock);
    for (const struct ump_link *link = holder->links_out; link; link = link->next_out)
        total++;

    struct ump_link *copy = malloc(ump_max(total, 1) * sizeof *copy);

    *count = 0;
    for (const struct ump_link *link = holder->links_out; link && copy; link = link->next_out)
        copy[(*count)++] = *link;
    pthread_mutex_unlock(&holder->memory.runtime->lock);
    return copy;
}

static void drop(struct ump_link *link)
{
    struct ump_link **out = &link->holder->links_out;

    while (*out != link)
        out = &(*out)->next_out;
    *out = link->next_out;
    *link->from_in = link->next_in;
    if (link->next_in)
        link->next_in->from_in = link->from_in;
    free(link);
}

void ump_links_forget(struct ump_pool *pool)
{
    pthread_mutex_lock(&pool->memory.runtime->lock);
    for (struct ump_link *link = pool->links_out, *next; link; link = next) {
        next = link->next_out;
        drop(link);
    }
    for (struct ump_link *link = pool->links_in, *next; link; link = next) {
        next = link->next_in;
        drop(link);
    }
    pthread_mutex_unlock(&pool->memory.runtime->lock);
}
