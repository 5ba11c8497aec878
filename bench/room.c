#include "room.h"

#include <stdio.h>
#include <string.h>

/* For what does not grow with --nodes: code, the CUDA heap, and the rounding of each pool. */
#define FIXED_BYTES (512 * 0x1p20)

const char *lack_of_room(unsigned bytes_a_node)
{
    static char reason[160];
    const double need = FIXED_BYTES + (double)bytes_a_node * (double)settings.nodes;
    struct ump_device_info device;

    if (!bytes_a_node || settings.oversubscribe || strcmp(settings.backend, "managed"))
        return NULL;
    must(ump_get_device(settings.device, &device));
    if (need <= (double)device.free_bytes)
        return NULL;
    snprintf(reason, sizeof reason,
             "it may take %.0f MiB and the card has %.0f free; lower --nodes, or give "
             "--oversubscribe",
             need / 0x1p20, (double)device.free_bytes / 0x1p20);
    return reason;
}
