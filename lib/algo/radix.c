#include "algo/radix.h"

#include "base/util.h"
#include "os/threads.h"
#include <string.h>

#define DIGIT_BITS 8
#define DIGITS (1u << DIGIT_BITS)
#define PART ((size_t)1 << 16)

/*
 * CUB keeps 1 KiB for each tile, and its smallest tile has over 5,000 pairs; then 4 KiB of totals.
 * The CPU keeps 1 KiB for each part.
 */
size_t ump_radix_scratch_bytes(size_t count)
{
    return count / 2 + 16 * UMP_KIB;
}

/* Turns each part's counts into where its pairs go. False if all have the same digit. */
static bool place_parts(uint32_t (*counts)[DIGITS], size_t parts, size_t count)
{
    uint32_t total = 0;

    for (unsigned digit = 0; digit < DIGITS; digit++) {
        const uint32_t before = total;

        for (size_t part = 0; part < parts; part++) {
            const uint32_t own = counts[part][digit];

            counts[part][digit] = total;
            total += own;
        }
        if (total - before == count)
            return false;
    }
    return true;
}

struct pass {
    struct ump_pairs from, to;
    uint32_t (*counts)[DIGITS];
    size_t count;
    unsigned shift;
};

static void count_part(const void *context, size_t part)
{
    const struct pass pass = *(const struct pass *)context;
    uint32_t *counts = pass.counts[part];

    memset(counts, 0, sizeof *pass.counts);
    for (size_t i = part * PART, end = ump_min(i + PART, pass.count); i < end; i++)
        counts[(pass.from.keys[i] >> pass.shift) % DIGITS]++;
}

static void move_part(const void *context, size_t part)
{
    const struct pass pass = *(const struct pass *)context;
    uint32_t *places = pass.counts[part];

    for (size_t i = part * PART, end = ump_min(i + PART, pass.count); i < end; i++) {
        const uint32_t key = pass.from.keys[i], at = places[(key >> pass.shift) % DIGITS]++;

        pass.to.keys[at] = key;
        pass.to.values[at] = pass.from.values[i];
    }
}

/* False if the pairs were in order by this digit, and have stayed where they are. */
static bool sort_by_digit(const struct ump_job_ *job, struct ump_pairs from, struct ump_pairs to,
                          unsigned shift)
{
    const struct ump_radix_args *args = job->arguments;
    const struct pass pass = { from, to, args->radix.scratch, job->end, shift };
    const size_t parts = ump_ceil_div(pass.count, PART);

    ump_each_part(count_part, &pass, parts, job->serial);
    if (!place_parts(pass.counts, parts, pass.count))
        return false;
    ump_each_part(move_part, &pass, parts, job->serial);
    return true;
}

static void radix_on_cpu(const struct ump_job_ *job)
{
    const struct ump_radix_args *args = job->arguments;
    const struct ump_pairs sides[] = { args->radix.pairs, args->radix.spare };
    const size_t bytes = job->end * sizeof(uint32_t);
    bool side = false;

    for (unsigned shift = 0; shift < args->bits; shift += DIGIT_BITS)
        side ^= sort_by_digit(job, sides[side], sides[!side], shift);
    if (side != args->ends_in_spare) {
        memcpy(sides[!side].keys, sides[side].keys, bytes);
        memcpy(sides[!side].values, sides[side].values, bytes);
    }
}

UMP_WHOLE_STEP(radix_sort, struct ump_radix_args, radix_on_cpu);

void ump_radix_sort(struct ump_runner *runner, struct ump_radix *radix, size_t count, unsigned bits)
{
    const struct ump_radix_args args = { *radix, ump_radix_scratch_bytes(count), bits,
                                         ump_ceil_div(bits, DIGIT_BITS) % 2 };

    ump_step_whole(runner, &radix_sort, count, &args);
    if (args.ends_in_spare) {
        radix->pairs = args.radix.spare;
        radix->spare = args.radix.pairs;
    }
}
