/* chain_bare.cu for the cudart double: the same results, by serial loops. */
#include "chain_kernels.h"
#include "tests/fake_cuda/double.h"

#include <stdlib.h>

struct call {
    const uint32_t *in, *values;
    void *out;
    uint32_t *sorted_values;
    size_t count;
};

static int queue(cudaStream_t stream, void (*run)(const void *), struct call call)
{
    const struct dbl_range range = { call.in, call.count * sizeof *call.in };

    return (int)dbl_launch(stream, "bare", run, &call, sizeof call, &range, 1);
}

static void gather(const void *payload)
{
    const struct call *call = payload;

    for (size_t i = 0; i < call->count; i++)
        ((uint32_t *)call->out)[i] = call->in[call->in[i]];
}

int bare_gather(const uint32_t *links, uint32_t *to, size_t count, cudaStream_t stream)
{
    return queue(stream, gather, (struct call){ .in = links, .out = to, .count = count });
}

/* The head is the one node that no link names. */
static void measure(const void *payload)
{
    const struct call *call = payload;
    uint32_t at = 0, distance = (uint32_t)call->count - 1;

    for (uint32_t i = 1; i < call->count; i++)
        at ^= i ^ call->in[i];
    for (; at; at = call->in[at])
        ((struct jump *)call->out)[at] = (struct jump){ UMP_NIL, --distance };
}

int bare_jump(const uint32_t *links, struct jump *jumps[2], size_t count, cudaStream_t stream)
{
    return queue(stream, measure, (struct call){ .in = links, .out = jumps[0], .count = count });
}

static int compare_values(const void *a, const void *b, void *keys)
{
    const uint32_t x = ((const uint32_t *)keys)[*(const uint32_t *)a];
    const uint32_t y = ((const uint32_t *)keys)[*(const uint32_t *)b];

    return (x > y) - (x < y);
}

static void sort(const void *payload)
{
    const struct call *call = payload;
    uint32_t *places = call->sorted_values;

    for (uint32_t i = 0; i < call->count; i++)
        places[i] = i;
    qsort_r(places, call->count, sizeof *places, compare_values, (void *)call->in);
    for (size_t i = 0; i < call->count; i++) {
        ((uint32_t *)call->out)[i] = call->in[places[i]];
        places[i] = call->values[places[i]];
    }
}

int bare_sort(void *room, size_t *room_bytes, const uint32_t *keys, uint32_t *sorted_keys,
              const uint32_t *values, uint32_t *sorted_values, size_t count, cudaStream_t stream)
{
    *room_bytes = 1;
    return room ? queue(stream, sort,
                        (struct call){ keys, values, sorted_keys, sorted_values, count })
                : 0;
}
