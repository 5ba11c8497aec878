#include "usage.h"

#include "config.h"
#include "zones.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if UMP_HAVE_CUDA
#include "gpu.h"
#endif

/* 0 if the kernel has no such line. */
static double status_bytes(const char *key)
{
    FILE *file = fopen("/proc/self/status", "r");
    double kib = 0;
    char line[256];

    if (!file)
        fail("cannot read /proc/self/status");
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, key, strlen(key)))
            kib = strtod(line + strlen(key), NULL);
    fclose(file);
    return 1024 * kib;
}

struct usage usage_now(void)
{
    struct usage usage = { 0 };

#if UMP_HAVE_CUDA
    if (!settings.no_gpu)
        usage.device = device_bytes_in_use();
#endif
    usage.host = status_bytes("VmRSS:");
    usage.page_tables = status_bytes("VmPTE:");
    if (!usage.host)
        fail("/proc/self/status does not give the resident set");
    return usage;
}

void warm_up(void)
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
