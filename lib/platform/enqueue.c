#include "platform/enqueue.h"

bool ump_can_enqueue(const struct ump_kernel_ *kernel)
{
    return kernel->gpu != NULL;
}

int ump_enqueue(const struct ump_kernel_ *kernel, const struct ump_job_ *job)
{
    return kernel->gpu(job);
}
