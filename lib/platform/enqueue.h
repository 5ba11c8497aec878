/* Hands a kernel to the GPU. Tests over the cudart double link their own form of this. */
#pragma once

#include <umpool/detail/job.h>

bool ump_can_enqueue(const struct ump_kernel_ *kernel);

/* Queues the job on its stream, and returns a cudaError_t. */
int ump_enqueue(const struct ump_kernel_ *kernel, const struct ump_job_ *job);
