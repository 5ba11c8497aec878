/* CUDA for the baselines, which use no part of umpool. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include "zones.h"

#include <cuda_runtime_api.h>

#define CUDA(call) must_cuda((cudaError_t)(call), #call)
void must_cuda(cudaError_t error, const char *call);

/* Zones in page-locked memory and on the GPU, with a stream of their own. */
struct twin {
    void *host, *device;
    size_t count, stride, bytes;
    cudaStream_t stream;
    struct history history;
};

/* Both sides start with the same fresh zones. */
struct twin twin_create(size_t count, size_t stride);

/* Both sides start as rubbish, for a copy to overwrite. */
struct twin twin_create_blank(size_t count, size_t stride);

/* These queue their work on the twin's stream. */
void twin_upload(struct twin *twin);
void twin_download(struct twin *twin);
void twin_advance(struct twin *twin, unsigned steps);

void twin_wait(struct twin *twin);

/* Checks the host's side. */
void twin_check(struct twin *twin, const char *what);
void twin_destroy(struct twin *twin);

/* Bytes in use on the whole card, as the driver has it. */
double device_bytes_in_use(void);

/* Loads the map's code, so that it does not count as a pool's memory, and restarts the library. */
void load_kernels(void);

#endif
