#include "os/fence.h"

#include <linux/membarrier.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

bool ump_can_fence_all_threads(void)
{
    static atomic_long commands; /* negative if the call is refused */

    if (!commands)
        commands = membarrier(MEMBARRIER_CMD_QUERY);
    return commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
}

/* Registering takes milliseconds once there are threads, so only programs that need it pay. */
void ump_fence_all_threads(void)
{
    while (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) &&
           !membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED))
        continue;
}
