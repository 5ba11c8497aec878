/* trials_bare.cu for the cudart double. Bubble sort swaps each pair that is out of order once. */
#include "tests/fake_cuda/double.h"
#include "trials_bare.h"

#include <stdlib.h>
#include <umpool/random.h>

const bool bare_has_curand = true;

static void run(const void *payload)
{
    const struct bare_trials *trials = payload;

    for (uint32_t trial = getenv("BENCH_MISS_A_NODE") != NULL; trial < trials->count; trial++) {
        struct ump_random random = ump_random_stream(trials->seed, trial);
        uint32_t values[BARE_MOST_LENGTH], swaps = 0;

        for (uint32_t i = 0; i < trials->length; i++) {
            values[i] = ump_random_below(&random, 100);
            for (uint32_t behind = 0; behind < i; behind++)
                swaps += values[i] > values[behind];
        }
        trials->bins[swaps]++;
    }
}

int bare_sort_lists(struct bare_trials trials, cudaStream_t stream)
{
    return (int)dbl_launch(stream, "bare", run, &trials, sizeof trials, NULL, 0);
}
