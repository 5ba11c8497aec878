/* A resident map over a pool with one node in a hundred left, against a full one. */
#include "bench/groups.h"
#include "bench/zones.h"

static void thin_out(struct zones *zones)
{
    /* The last node stays, so that the used range does not shrink. */
    for (ump_ref ref = 1; ref < zones->count; ref++) {
        if (scramble(ref) % 100 == 0)
            continue;
        must(ump_free(zones->pool, ref));
        zones->live--;
    }
}

void group_sparse(void)
{
    struct zones thin = zones_create(settings.nodes, sizeof(struct zone), settings.backend, NULL);
    struct zones full = zones_create(settings.nodes, sizeof(struct zone), settings.backend, NULL);
    struct contestant pair[] = {
        { .run = zones_time_batch, .state = &thin },
        { .name = "the same pool, full", .run = zones_time_batch, .state = &full },
    };

    thin_out(&thin);
    thin.batch = full.batch = 20;
    race(pair, COUNT_OF(pair), 2, settings.repeats);
    zones_finish(&thin);
    zones_finish(&full);
    report_times("map, 1% live, scattered", settings.backend, &pair[0], &pair[1], AT_MOST(0.25));
}
