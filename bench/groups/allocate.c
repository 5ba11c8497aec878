/*
 * Allocation in a kernel. A sample runs from the call to the end of ump_wait, so it includes the
 * listing of vacant slots. The pool is on the GPU already.
 */
#include "bench/allocate_kernels.h"
#include "bench/gpu.h"
#include "bench/groups.h"

#include <stdio.h>
#include <unistd.h>

/* The pool that is 90% full has this many slots for each allocation. */
#define BALLAST 10

/* About twice the threads that a large GPU runs at once. CUDA's malloc is too slow for more. */
#define MALLOC_PAIRS (1u << 19)
#define MALLOC_HEAP ((size_t)256 << 20)

struct trial {
    struct ump_pool *makers, *parcels;
    uint32_t count, declared;
    uint64_t ballast;
};

struct baseline {
    struct twin *parcels; /* NULL for malloc and free */
    struct twin counter;
    uint32_t count;
};

static uint64_t count_of(struct ump_pool *pool)
{
    uint64_t count;

    must(ump_pool_count(pool, &count));
    return count;
}

static void expect(const char *what, double found, double expected)
{
    if (found != expected)
        fail("wrong result: %.0f %s, not %.0f", found, what, expected);
}

/* Checks a sample, and leaves the pools as they were before it. */
static void settle(const struct trial *trial)
{
    double served;

    must(ump_sum(trial->makers, UMP_FIELD(struct maker, served), &served));
    expect("threads were served", served, trial->count);
    must(forget(trial->makers, 0));
    must(ump_wait());
    expect("nodes are left", (double)count_of(trial->parcels), (double)trial->ballast);
}

static double time_allocations(void *state)
{
    const struct trial *t = state;
    const double start = now();

    must(make_parcel(UMP_USES(UMP_READS(t->makers), UMP_ALLOCATES(t->parcels, t->declared)), 0));
    must(ump_wait());

    const double seconds = now() - start;

    expect("nodes were made", (double)(count_of(t->parcels) - t->ballast), t->count);
    must(deliver(UMP_USES(UMP_FREES(t->parcels), UMP_UPDATES(t->makers)), t->count));
    settle(t);
    return seconds;
}

static double time_pairs(void *state)
{
    const struct trial *t = state;
    const double start = now();

    must(
        make_and_free(UMP_USES(UMP_UPDATES(t->makers), UMP_ALLOCATES(t->parcels, t->declared)), 0));
    must(ump_wait());

    const double seconds = now() - start;

    settle(t);
    return seconds;
}

static double time_baseline(void *state)
{
    struct baseline *b = state;
    struct twin *counter = &b->counter;

    *(uint32_t *)counter->host = 0;
    twin_upload(counter);
    twin_wait(counter);

    const double start = now();

    CUDA(b->parcels ? bare_count_out(b->parcels->device, counter->device, b->count, counter->stream)
                    : bare_malloc_and_free(counter->device, b->count, counter->stream));
    twin_wait(counter);

    const double seconds = now() - start;

    twin_download(counter);
    twin_wait(counter);
    expect("of the baseline's threads were served", *(uint32_t *)counter->host, b->count);
    return seconds;
}

static void check_parcels(struct twin *twin)
{
    const struct parcel *parcels = twin->host;
    uint32_t intact = 0, makers = 0;

    twin_download(twin);
    twin_wait(twin);
#pragma omp parallel for reduction(+ : intact, makers)
    for (size_t i = 0; i < twin->count; i++) {
        intact += is_intact(&parcels[i]);
        makers += scramble(parcels[i].maker) - scramble((uint32_t)i + 1);
    }
    expect("of the baseline's nodes are intact", intact, (double)twin->count);
    expect("is the digest of the baseline's nodes", makers, 0);
}

static struct ump_pool *open_parcels(uint64_t max_nodes)
{
    return open_pool((struct ump_pool_config)UMP_POOL_CONFIG_UNLINKED(struct parcel), max_nodes);
}

/* Chance may leave fewer holes than allocations, so the pool has a little room beyond them. */
static void fill_to_90_percent(struct trial *t)
{
    const uint64_t slots = (uint64_t)BALLAST * t->count;

    t->parcels = open_parcels(slots + t->count / 2);
    must(make_ballast(UMP_USES(UMP_READS(t->makers), UMP_ALLOCATES(t->parcels, slots)), BALLAST));
    must(thin_ballast(UMP_USES(UMP_FREES(t->parcels)), BALLAST));
    must(ump_wait());
    t->ballast = count_of(t->parcels);
}

/* Both sides must hold it with room to spare, and a pool's slots are limited. */
static bool fits(uint64_t nodes)
{
    const double need = 1.5 * (double)nodes * sizeof(struct parcel);
    size_t free_bytes, total_bytes;

    CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    return nodes < UMP_MAX_NODES && need < (double)free_bytes &&
           need < (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static void report(const char *what, const struct trial *t, const struct contestant *subject,
                   const struct contestant *baseline, double speedup)
{
    char name[96];

    snprintf(name, sizeof name, "%u %s", t->count, what);
    if (subject)
        report_times(name, settings.backend, subject, baseline,
                     (struct bar){ speedup && t->count == settings.nodes ? BAR_SPEEDUP : BAR_NONE,
                                   speedup });
    else
        report_skip(name, "there is too little memory");
}

static void race_counter(const char *what, struct trial *t, struct baseline *counter,
                         double speedup)
{
    struct contestant pair[] = {
        { .run = time_allocations, .state = t },
        { .name = "one shared counter, no free", .run = time_baseline, .state = counter },
    };

    race(pair, COUNT_OF(pair), 2, settings.repeats);
    report(what, t, &pair[0], &pair[1], speedup);
}

static void race_malloc(const char *what, struct trial trial, uint32_t declared,
                        const struct contestant *timed)
{
    struct contestant pairs = { .run = time_pairs, .state = &trial }, scaled = *timed;
    const double scale = (double)trial.count / ((const struct baseline *)timed->state)->count;

    trial.declared = declared;
    race(&pairs, 1, 2, settings.repeats);
    scaled.seconds.median *= scale;
    scaled.seconds.low *= scale;
    scaled.seconds.high *= scale;
    report(what, &trial, &pairs, &scaled, 1000);
}

static void run_size(size_t count, const struct contestant *by_malloc)
{
    static const char crowded[] = "allocations, pool 90% full at random";
    struct trial t = { .count = (uint32_t)count, .declared = (uint32_t)count };

    if (!fits(3 * count)) {
        report_skip("one of the three sizes", "there is too little memory");
        return;
    }

    struct twin parcels = twin_create_blank(count, sizeof(struct parcel));
    struct baseline counter = { &parcels, twin_create_blank(1, sizeof(uint32_t)), t.count };

    t.makers = dense_pool(count, sizeof(struct maker), settings.backend, "resident");
    t.parcels = open_parcels(count);
    must(forget(t.makers, 0));
    race_counter("allocations, empty pool", &t, &counter, 1.4);
    race_malloc("pairs, all declared", t, t.count, by_malloc);
    if (count > 2 * MALLOC_PAIRS)
        race_malloc("pairs, reusing 1Mi slots", t, 2 * MALLOC_PAIRS, by_malloc);
    must(ump_pool_destroy(t.parcels));
    if (fits((BALLAST + 1) * count)) {
        fill_to_90_percent(&t);
        race_counter(crowded, &t, &counter, 0.25);
        must(ump_pool_destroy(t.parcels));
    } else {
        report(crowded, &t, NULL, NULL, 0);
    }
    must(ump_pool_destroy(t.makers));
    check_parcels(&parcels);
    twin_destroy(&parcels);
    twin_destroy(&counter.counter);
}

void group_allocate(void)
{
    struct baseline heap = { NULL, twin_create_blank(1, sizeof(uint32_t)),
                             settings.nodes < MALLOC_PAIRS ? (uint32_t)settings.nodes
                                                           : MALLOC_PAIRS };
    char name[64];
    struct contestant by_malloc = { .name = name, .run = time_baseline, .state = &heap };

    snprintf(name, sizeof name, "CUDA's malloc and free, scaled from %u pairs", heap.count);
    CUDA(bare_size_heap(MALLOC_HEAP));
    race(&by_malloc, 1, 1, settings.repeats < 3 ? settings.repeats : 3);
    twin_destroy(&heap.counter);
    run_size(settings.nodes / 16, &by_malloc);
    run_size(settings.nodes, &by_malloc);
    run_size(settings.nodes * 4, &by_malloc);
}
