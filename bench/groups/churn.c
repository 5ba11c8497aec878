/* The search for a free slot must not grow with the pool. */
#include "bench/groups.h"
#include "bench/kernels.h"

#include <stdlib.h>

#define SMALL_POOL 4096

/* Victims are read in order from a shuffled array, so that choosing one costs no cache miss. */
struct churn {
    struct ump_pool *pool;
    ump_ref *refs;
    size_t live, next;
};

static struct churn churn_create(size_t capacity)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct zone, next);
    struct churn churn = { .refs = must_malloc(capacity * sizeof(ump_ref)),
                           .live = capacity * 98 / 100 };

    config.backend = "host";
    config.max_nodes = capacity;
    must(ump_pool_create(&config, &churn.pool));
    must(ump_alloc_many(churn.pool, capacity, churn.refs));
    for (size_t left = capacity; left > 1; left--) {
        const size_t other = scramble((uint32_t)left) * left >> 32;
        const ump_ref ref = churn.refs[other];

        churn.refs[other] = churn.refs[left - 1];
        churn.refs[left - 1] = ref;
    }
    for (size_t i = churn.live; i < capacity; i++)
        must(ump_free(churn.pool, churn.refs[i]));
    return churn;
}

/* Scaled to a million pairs, so that milliseconds read as nanoseconds a pair. */
static double time_churn(void *state)
{
    struct churn *churn = state;
    const unsigned pairs = settings.quick ? 10000 : 1000000;
    const double start = now();

    for (unsigned i = 0; i < pairs; i++) {
        ump_ref *ref = &churn->refs[churn->next];

        must(ump_free(churn->pool, *ref));
        *ref = ump_alloc(churn->pool);
        if (*ref == UMP_NIL)
            must(ump_last_error());
        if (++churn->next == churn->live)
            churn->next = 0;
    }
    return (now() - start) * 1e6 / pairs;
}

/* A ref that was given out twice fails here as a double free. */
static void churn_finish(struct churn *churn)
{
    uint64_t before, after;

    must(ump_pool_count(churn->pool, &before));
    for (size_t i = 0; i < churn->live; i++)
        must(ump_free(churn->pool, churn->refs[i]));
    must(ump_pool_count(churn->pool, &after));
    if (before != churn->live || after)
        fail("wrong result: the churn lost or gained nodes");
    must(ump_pool_destroy(churn->pool));
    free(churn->refs);
}

void group_churn(void)
{
    struct churn large = churn_create(settings.nodes), small = churn_create(SMALL_POOL);
    struct contestant pair[] = {
        { .run = time_churn, .state = &large },
        { .name = "the same in a pool of 4,096", .run = time_churn, .state = &small },
    };

    race(pair, COUNT_OF(pair), 1, settings.repeats);
    churn_finish(&large);
    churn_finish(&small);
    report_times("a million pairs", "host", &pair[0], &pair[1], AT_MOST(5));
}
