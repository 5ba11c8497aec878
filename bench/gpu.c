#include "gpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

void must_cuda(cudaError_t error, const char *call)
{
    if (error != cudaSuccess)
        fail("%s: %s", call, cudaGetErrorString(error));
}

static size_t whole_pages(size_t bytes)
{
    return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

static void poison(char *memory, size_t bytes)
{
#pragma omp parallel for
    for (size_t at = 0; at < bytes; at += HUGE_PAGE)
        memset(memory + at, 0xff, HUGE_PAGE);
}

/* The baselines get huge pages, as pools do. They also lock far sooner than cudaMallocHost's. */
static struct twin twin_with(size_t count, size_t stride, bool blank)
{
    struct twin twin = { .count = count, .stride = stride, .bytes = count * stride };
    const size_t locked = whole_pages(twin.bytes);

    twin.host = aligned_alloc(HUGE_PAGE, locked);
    if (!twin.host)
        fail("no memory for %zu bytes", locked);
    madvise(twin.host, locked, MADV_HUGEPAGE);
    if (blank)
        poison(twin.host, locked);
    else
        array_fill(twin.host, count, stride);
    CUDA(cudaHostRegister(twin.host, locked, cudaHostRegisterDefault));
    CUDA(cudaMalloc(&twin.device, twin.bytes));
    CUDA(cudaStreamCreateWithFlags(&twin.stream, cudaStreamNonBlocking));
    twin_upload(&twin);
    twin_wait(&twin);
    return twin;
}

struct twin twin_create(size_t count, size_t stride)
{
    return twin_with(count, stride, false);
}

struct twin twin_create_blank(size_t count, size_t stride)
{
    return twin_with(count, stride, true);
}

void twin_upload(struct twin *twin)
{
    CUDA(cudaMemcpyAsync(twin->device, twin->host, twin->bytes, cudaMemcpyHostToDevice,
                         twin->stream));
}

void twin_download(struct twin *twin)
{
    CUDA(cudaMemcpyAsync(twin->host, twin->device, twin->bytes, cudaMemcpyDeviceToHost,
                         twin->stream));
}

void twin_advance(struct twin *twin, unsigned steps)
{
    CUDA(bare_advance(twin->device, twin->count, steps, twin->stream));
    twin->history.steps += steps;
}

void twin_wait(struct twin *twin)
{
    CUDA(cudaStreamSynchronize(twin->stream));
}

void twin_check(struct twin *twin, const char *what)
{
    twin_wait(twin);
    array_check(what, twin->host, twin->count, twin->stride, twin->history);
}

void twin_destroy(struct twin *twin)
{
    CUDA(cudaStreamDestroy(twin->stream));
    CUDA(cudaFree(twin->device));
    CUDA(cudaHostUnregister(twin->host));
    free(twin->host);
}

double device_bytes_in_use(void)
{
    size_t free_bytes, total_bytes;

    CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    return (double)(total_bytes - free_bytes);
}

void load_kernels(void)
{
    /* A map has one kernel for nodes on the GPU and one for nodes across the bus. */
    static const char *const policies[] = { "stream", "zero-copy" };

    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        struct zones zones = zones_create(1024, sizeof(struct zone), settings.backend, policies[i]);

        zones_advance(&zones, 1);
        zones_finish(&zones);
    }
    restart_with_limit(0);
}
