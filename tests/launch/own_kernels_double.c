/* The same kernels on the double, which runs them as late as it may. */
#include "own_kernels.h"
#include "tests/fake_cuda/double.h"

struct arguments {
    struct ump_view to, from;
    uint32_t salt, count;
};

static void run_stir(const void *payload)
{
    const struct arguments *arguments = payload;

    for (ump_ref slot = 0; slot < arguments->to.slots; slot++)
        stir_slot(arguments->to, slot, arguments->salt);
}

static void run_copy(const void *payload)
{
    const struct arguments *arguments = payload;

    for (ump_ref slot = 0; slot < arguments->from.slots; slot++)
        copy_slot(arguments->to, arguments->from, slot);
}

static void run_spawn(const void *payload)
{
    const struct arguments *arguments = payload;

    for (uint32_t i = 0; i < arguments->count; i++)
        spawn_one(arguments->to);
}

cudaError_t queue_spawn(struct ump_view view, uint32_t count, cudaStream_t stream)
{
    const struct arguments arguments = { .to = view, .count = count };

    dbl_launch(stream, "own_spawn", run_spawn, &arguments, sizeof arguments, NULL, 0);
    return cudaGetLastError();
}

cudaError_t queue_stir(struct ump_view view, uint32_t salt, cudaStream_t stream)
{
    const struct arguments arguments = { .to = view, .salt = salt };

    dbl_launch(stream, "own_stir", run_stir, &arguments, sizeof arguments, NULL, 0);
    return cudaGetLastError();
}

cudaError_t queue_copy(struct ump_view to, struct ump_view from, cudaStream_t stream)
{
    const struct arguments arguments = { .to = to, .from = from };

    dbl_launch(stream, "own_copy", run_copy, &arguments, sizeof arguments, NULL, 0);
    return cudaGetLastError();
}
