/*
 * Lets a script steer the double under an unchanged example. FAULT_KERNEL=N and FAIL_LAUNCH=N
 * break the nth kernel, and TRAFFIC_FILE gets the bytes moved to the device and to the host.
 */
#include "tests/fake_cuda/double.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned number_in(const char *variable)
{
    const char *text = getenv(variable);

    return text ? (unsigned)strtoul(text, NULL, 10) : 0;
}

static void write_traffic(void)
{
    const char *path = getenv("TRAFFIC_FILE");
    FILE *file = path ? fopen(path, "w") : NULL;

    if (file) {
        struct dbl_counters counters = dbl_counters();

        fprintf(file, "%" PRIu64 " %" PRIu64 "\n", counters.bytes_to_device,
                counters.bytes_to_host);
        fclose(file);
    }
}

__attribute__((constructor)) static void install_hooks(void)
{
    dbl_fault_kernel(number_in("FAULT_KERNEL"));
    dbl_fail_launch(number_in("FAIL_LAUNCH"), cudaErrorLaunchOutOfResources);
    atexit(write_traffic);
}
