#include "pool/pace.h"

#include <stdlib.h>

/* Anything shorter is timed too roughly to tell the two ways apart. */
#define LEAST_BYTES (32 * UMP_MIB)

/* The first run of a kernel pays for loading it, so the better of two counts. */
#define SAMPLES 2
#define KERNELS 4

struct pace {
    double best;
    unsigned samples;
};

struct entry {
    const void *kernel;
    struct pace streamed, mapped;
};

struct ump_paces {
    struct entry entry[KERNELS];
    ump_cuda_event start, stop;
    struct pace *timing; /* what the markers are for */
    size_t bytes;
    bool running;
};

/* Kernels beyond the first few are not timed. */
static struct entry *entry_for(struct ump_paces *paces, const void *kernel)
{
    for (struct entry *entry = paces->entry; entry < paces->entry + KERNELS; entry++)
        if (entry->kernel == kernel || !entry->kernel)
            return entry;
    return NULL;
}

static bool make_paces(struct ump_pool *pool)
{
    const struct ump_cuda *cuda = pool->device->cuda;

    pool->paces = calloc(1, sizeof *pool->paces);
    if (pool->paces && (cuda->event_create(&pool->paces->start, true) ||
                        cuda->event_create(&pool->paces->stop, true)))
        ump_pace_release(pool);
    return pool->paces != NULL;
}

bool ump_pace_start(struct ump_pool *pool, const void *kernel, const struct ump_route *route)
{
    bool mapped = route->way == UMP_WAY_MAPPED;

    if (!(mapped || route->chunks_in) || route->bytes < LEAST_BYTES ||
        pool->nodes.backend->unified || !(pool->paces || make_paces(pool)))
        return false;

    struct ump_paces *paces = pool->paces;
    struct entry *entry = entry_for(paces, kernel);

    if (paces->running || !entry)
        return false;
    entry->kernel = kernel;
    paces->timing = mapped ? &entry->mapped : &entry->streamed;
    paces->bytes = route->bytes;
    return paces->timing->samples < SAMPLES &&
           !pool->device->cuda->event_record(paces->start, pool->device->main.stream);
}

void ump_pace_stop(struct ump_pool *pool)
{
    pool->paces->running =
        !pool->device->cuda->event_record(pool->paces->stop, pool->device->main.stream);
}

static void collect(struct ump_pool *pool)
{
    struct ump_paces *paces = pool->paces;
    struct pace *pace = paces->timing;
    float milliseconds;
    int error = pool->device->cuda->event_elapsed(&milliseconds, paces->start, paces->stop);

    paces->running = error == UMP_CUDA_NOT_READY;
    if (error)
        return;

    double sample = 1e-3 * milliseconds / (double)paces->bytes;

    if (!pace->samples++ || sample < pace->best)
        pace->best = sample;
}

static double settled(const struct pace *pace)
{
    return pace->samples < SAMPLES ? 0 : pace->best;
}

void ump_pace_tell(struct ump_pool *pool, const void *kernel, struct ump_facts *facts)
{
    if (!pool->paces || !kernel)
        return;
    if (pool->paces->running)
        collect(pool);

    const struct entry *entry = entry_for(pool->paces, kernel);

    facts->streamed_pace = entry ? settled(&entry->streamed) : 0;
    facts->mapped_pace = entry ? settled(&entry->mapped) : 0;
}

void ump_pace_release(struct ump_pool *pool)
{
    struct ump_paces *paces = pool->paces;

    if (paces && paces->start && !pool->device->failure)
        pool->device->cuda->event_destroy(paces->start);
    if (paces && paces->stop && !pool->device->failure)
        pool->device->cuda->event_destroy(paces->stop);
    free(paces);
    pool->paces = NULL;
}
