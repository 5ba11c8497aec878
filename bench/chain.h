/* One long list of beads on the GPU, and its links as a dense array. */
#ifndef BENCH_CHAIN_H
#define BENCH_CHAIN_H

#include "beads.h"
#include "gpu.h"

/* Beads with a stream, and a copy of their links on the GPU. */
struct chain *chain_create(size_t count, bool shuffled);
void chain_destroy(struct chain *chain);

void *device_array(size_t bytes);

/* A copy of device memory, which the caller frees. */
void *device_fetch(const void *array, size_t bytes);

/* Times a device-to-device copy of as many bytes as the pool has. */
struct contestant chain_copier(const struct chain *chain);
void chain_copier_finish(struct contestant *contestant);

#endif
