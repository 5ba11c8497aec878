/* The baselines' kernel, tuned as one would by hand: a node travels in two 16-byte words. */
#include "kernels.h"

static __global__ void bare_kernel(uint4 *words, size_t count, float dt)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    if (i >= count)
        return;
    uint4 pieces[2] = { words[2 * i], words[2 * i + 1] };
    zone node;

    static_assert(sizeof node == sizeof pieces);
    memcpy(&node, pieces, sizeof node);
    move(&node.motion, dt);
    memcpy(pieces, &node, sizeof node);
    __stwb(&words[2 * i], pieces[0]);
    __stwb(&words[2 * i + 1], pieces[1]);
}

int bare_advance(zone *zones, size_t count, unsigned launches, cudaStream_t stream)
{
    const unsigned threads = 256, blocks = (unsigned)((count + threads - 1) / threads);

    for (unsigned i = 0; i < launches; i++)
        bare_kernel<<<blocks, threads, 0, stream>>>((uint4 *)zones, count, TIME_STEP);
    return cudaGetLastError();
}
