#include "zones.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

struct motion expected_motion(ump_ref ref, struct history history)
{
    const uint32_t bits = scramble(ref);
    struct motion motion = { .energy = (float)first_energy(ref) };

    for (int k = 0; k < 3; k++) {
        motion.position[k] = (float)(bits >> 10 * k & 127);
        motion.velocity[k] = (float)(1 + (bits >> (10 * k + 7) & 7));
    }
    move(&motion, TIME_STEP * (float)history.steps);
    if ((ref - 1) % TURN_SPACING == 0)
        motion.energy += (float)history.turns;
    if ((ref - 1) % TOUCH_SPACING == 0)
        motion.energy += (float)history.touches;
    return motion;
}

bool motion_is_right(const struct motion *motion, ump_ref ref, struct history history)
{
    const struct motion expected = expected_motion(ref, history);
    bool right = motion->energy == expected.energy;

    for (int k = 0; k < 3; k++)
        right &= motion->position[k] == expected.position[k] &&
                 motion->velocity[k] == expected.velocity[k];
    return right;
}

static size_t cargo_words(size_t stride)
{
    return (stride - sizeof(struct zone)) / sizeof(uint32_t);
}

void array_fill(void *array, size_t count, size_t stride)
{
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        struct zone *zone = (void *)((char *)array + i * stride);
        uint32_t *cargo = (void *)(zone + 1);

        *zone = (struct zone){ expected_motion((ump_ref)i + 1, (struct history){ 0 }), (ump_ref)i };
        for (size_t k = 0; k < cargo_words(stride); k++)
            cargo[k] = scramble((uint32_t)(i + k));
    }
}

static bool element_is_right(const void *array, size_t i, size_t stride, struct history history)
{
    const struct zone *zone = (const void *)((const char *)array + i * stride);
    const uint32_t *cargo = (const void *)(zone + 1);
    bool right = zone->next == i && motion_is_right(&zone->motion, (ump_ref)i + 1, history);

    for (size_t k = 0; k < cargo_words(stride); k++)
        right &= cargo[k] == scramble((uint32_t)(i + k));
    return right;
}

void array_check(const char *what, const void *array, size_t count, size_t stride,
                 struct history history)
{
    size_t right = 0;

#pragma omp parallel for reduction(+ : right)
    for (size_t i = 0; i < count; i++)
        right += element_is_right(array, i, stride, history);
    if (right != count)
        fail("wrong result: %zu of %zu zones after %s", count - right, count, what);
}

static void add_energy(struct zone *array, size_t count, size_t spacing)
{
    for (size_t i = 0; i < count; i += spacing)
        array[i].motion.energy += 1;
}

void array_turn(struct zone *array, size_t count, struct history *history)
{
    add_energy(array, count, TURN_SPACING);
    history->turns++;
}

/* A pool that got another back end would make its row's label false. */
static struct ump_pool *create_as_asked(const struct ump_pool_config *config)
{
    struct ump_pool *pool;
    struct ump_stats stats;

    must(ump_pool_create(config, &pool));
    must(ump_pool_stats(pool, &stats));
    if (strcmp(stats.backend, config->backend))
        fail("asked for the %s back end and got %s: %s", config->backend, stats.backend,
             stats.backend_reason);
    return pool;
}

struct ump_pool *fill_pool(struct ump_pool *pool, size_t count)
{
    ump_ref refs[4096];

    for (size_t done = 0; done < count;) {
        const size_t batch = count - done < COUNT_OF(refs) ? count - done : COUNT_OF(refs);

        must(ump_alloc_many(pool, batch, refs));
        for (size_t i = 0; i < batch; i++)
            if (refs[i] != ++done)
                fail("a fresh pool gave ref %u as node %zu", refs[i], done);
    }
    return pool;
}

struct ump_pool *dense_pool(size_t count, size_t stride, const char *backend, const char *policy)
{
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct query);

    config.node_size = stride;
    config.backend = backend;
    config.policy = policy;
    /* The default reservation, as users have it, unless that may not be enough or not be had. */
    if (count * stride > (size_t)2 << 30 || !strcmp(backend, "managed"))
        config.max_nodes = count;
    return fill_pool(create_as_asked(&config), count);
}

struct ump_pool *open_pool(struct ump_pool_config config, size_t max_nodes)
{
    config.backend = settings.backend;
    config.max_nodes = max_nodes;
    return create_as_asked(&config);
}

struct ump_pool *full_pool(struct ump_pool_config config, size_t count)
{
    return fill_pool(open_pool(config, count), count);
}

static struct zone *first_zone(struct zones *zones, enum ump_access access)
{
    struct ump_view view;

    must(ump_host_view(zones->pool, access, &view));
    return ump_view_at(view, 1);
}

struct zones zones_create(size_t count, size_t stride, const char *backend, const char *policy)
{
    struct zones zones = { dense_pool(count, stride, backend, policy), count, count, stride,
                           .batch = 1 };

    array_fill(first_zone(&zones, UMP_READ_WRITE), count, stride);
    return zones;
}

struct ump_stats zones_stats(const struct zones *zones)
{
    struct ump_stats stats;

    must(ump_pool_stats(zones->pool, &stats));
    return stats;
}

uint64_t zones_bytes_moved(const struct zones *zones)
{
    const struct ump_stats stats = zones_stats(zones);

    return stats.bytes_to_device + stats.bytes_to_host;
}

void zones_advance(struct zones *zones, unsigned steps)
{
    ump_status (*map)(struct ump_pool *, float) = advance;

    if (zones->stride != sizeof(struct zone))
        map = zones->stride == sizeof(struct zone44) ? advance44 : advance64;
    for (unsigned i = 0; i < steps; i++)
        must(map(zones->pool, TIME_STEP));
    zones->history.steps += steps;
}

void zones_turn(struct zones *zones)
{
    array_turn(first_zone(zones, UMP_READ_WRITE), zones->count, &zones->history);
}

void zones_read(struct zones *zones)
{
    const struct zone *array = first_zone(zones, UMP_READ);

    for (size_t i = 0; i < zones->count; i += TURN_SPACING)
        if (!element_is_right(array, i, zones->stride, zones->history))
            fail("wrong result: zone %zu under %s", i + 1, zones_stats(zones).policy);
}

void zones_touch(struct zones *zones)
{
    add_energy(first_zone(zones, UMP_READ_WRITE), zones->count, TOUCH_SPACING);
    zones->history.touches++;
}

double zones_time_batch(void *state)
{
    struct zones *zones = state;
    const double start = now();

    zones_advance(zones, zones->batch);
    must(ump_wait());
    return (now() - start) / zones->batch;
}

double zones_time_turn(void *state)
{
    struct zones *zones = state;
    const double start = now();

    zones_advance(zones, zones->batch);
    zones_turn(zones);
    return now() - start;
}

void zones_finish(struct zones *zones)
{
    const struct ump_stats stats = zones_stats(zones);
    struct ump_view view;
    size_t live = 0, right = 0;

    if (stats.device >= 0 && stats.cpu_launches)
        fail("launches on the %s back end ran on the CPU", stats.backend);
    must(ump_host_view(zones->pool, UMP_READ, &view));
#pragma omp parallel for reduction(+ : live, right)
    for (size_t i = 0; i < zones->count; i++) {
        if (!ump_view_live(view, i + 1))
            continue;
        live++;
        right += element_is_right(ump_view_at(view, 1), i, zones->stride, zones->history);
    }
    if (live != zones->live || right != live)
        fail("wrong result: of %zu zones, %zu are live and %zu right (%zu bytes each, %s, %s)",
             zones->live, live, right, zones->stride, stats.backend, stats.policy);
    must(ump_pool_destroy(zones->pool));
}

struct zone_list list_create(size_t count)
{
    struct zone_list list = { .count = count, .batch = 1 };
    struct list_zone **end = &list.head;

    /* Merges the free blocks, so that new ones come in address order. */
    malloc_trim(0);
    for (size_t i = 0; i < count; i++) {
        *end = must_malloc(sizeof **end);
        **end = (struct list_zone){ expected_motion((ump_ref)i + 1, list.history), NULL };
        end = &(*end)->next;
    }
    return list;
}

double list_time_batch(void *state)
{
    struct zone_list *list = state;
    const double start = now();

    for (unsigned i = 0; i < list->batch; i++)
        for (struct list_zone *zone = list->head; zone; zone = zone->next)
            move(&zone->motion, TIME_STEP);
    list->history.steps += list->batch;
    return (now() - start) / list->batch;
}

void list_finish(struct zone_list *list)
{
    size_t right = 0;

    for (ump_ref ref = 1; list->head; ref++) {
        struct list_zone *zone = list->head;

        right += motion_is_right(&zone->motion, ref, list->history);
        list->head = zone->next;
        free(zone);
    }
    if (right != list->count)
        fail("wrong result: %zu of %zu zones of the malloc list are right", right, list->count);
    malloc_trim(0);
}
