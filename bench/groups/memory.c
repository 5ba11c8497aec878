/* What a pool costs on each side, by the kernel's and the driver's books. */
#include "bench/groups.h"
#include "bench/usage.h"
#include "bench/zones.h"

static void report_side(const char *name, double bytes)
{
    report_amount(name, settings.backend, "MiB", bytes / 0x1p20, "node bytes",
                  (double)(settings.nodes * sizeof(struct zone)) / 0x1p20, AT_MOST(1.02));
}

void group_memory(void)
{
    struct usage before, after;
    struct zones zones;

    warm_up();
    before = usage_now();
    zones = zones_create(settings.nodes, sizeof(struct zone), settings.backend, NULL);
    zones_advance(&zones, 4);
    must(ump_wait());
    after = usage_now();
    /* Managed pages leave the host's books while they are on the GPU. */
    zones_read(&zones);
    after.host = usage_now().host;
    zones_finish(&zones);

    report_side("host, growth of the resident set", after.host - before.host);
    if (settings.no_gpu)
        report_skip("device", settings.no_gpu);
    else
        report_side("device, by cudaMemGetInfo", after.device - before.device);
}
