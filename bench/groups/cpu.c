/* For information: what the CPU does with the same map. */
#include "bench/groups.h"
#include "bench/zones.h"

void group_cpu(void)
{
    struct zone_list list = list_create(settings.nodes);
    struct zones zones = zones_create(settings.nodes, sizeof(struct zone), "host", NULL);
    struct contestant pair[] = {
        { .run = zones_time_batch, .state = &zones },
        { .name = "one thread walks a malloc list", .run = list_time_batch, .state = &list },
    };

    /* The threads sleep during the walk, and a batch keeps their waking from dominating. */
    zones.batch = 4;
    race(pair, COUNT_OF(pair), 1, settings.repeats);
    zones_finish(&zones);
    list_finish(&list);
    report_times("map, all cores", "host", &pair[0], &pair[1], NO_BAR);
}
