/* What a pool costs on each side, by the kernel's and the driver's books. */
#include "bench/groups.h"
#include "bench/zones.h"
#include "config.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if UMP_HAVE_CUDA
#include "bench/gpu.h"
#endif

struct usage {
    double host, device;
};

static double resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    char line[128];
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;

    if (!second)
        fail("cannot read /proc/self/statm");
    fclose(file);
    return strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static struct usage usage_now(void)
{
    struct usage usage = { 0 };

#if UMP_HAVE_CUDA
    if (!settings.no_gpu)
        usage.device = device_bytes_in_use();
#endif
    usage.host = resident_bytes();
    return usage;
}

/* Starts the threads and loads the code, which a process pays for once, whatever its pools. */
static void warm_up(void)
{
    struct zones zones = zones_create(4096, sizeof(struct zone), "host", NULL);

    zones_advance(&zones, 1);
    zones_finish(&zones);
#if UMP_HAVE_CUDA
    if (!settings.no_gpu)
        load_kernels();
#endif
    malloc_trim(0);
}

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
    after.host = resident_bytes();
    zones_finish(&zones);

    report_side("host, growth of the resident set", after.host - before.host);
    if (settings.no_gpu)
        report_skip("device", settings.no_gpu);
    else
        report_side("device, by cudaMemGetInfo", after.device - before.device);
}
