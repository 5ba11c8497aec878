/* Scans, reductions, histograms and columns along a known order, against a copy of the pool. */
#include "bench/chain.h"
#include "bench/groups.h"

#include <stdio.h>
#include <stdlib.h>

#define AMOUNT UMP_FIELD(struct bead, amount)

struct results {
    struct chain *chain;
    float total;
    uint32_t counts[2]; /* of the negative amounts, and of the others */
    float *column;
};

static double time_scan(void *state)
{
    const struct results *r = state;
    const double start = now();

    must(
        ump_scan(r->chain->order, UMP_INCLUSIVE, UMP_SUM, AMOUNT, UMP_FIELD(struct bead, balance)));
    must(ump_wait());
    return now() - start;
}

static double time_reduce(void *state)
{
    struct results *r = state;
    const double start = now();

    must(ump_reduce(r->chain->order, UMP_SUM, AMOUNT, &r->total, sizeof r->total));
    return now() - start;
}

static double time_histogram(void *state)
{
    struct results *r = state;
    const double start = now();

    must(ump_histogram(r->chain->order, AMOUNT, -4, 4, COUNT_OF(r->counts), r->counts, NULL));
    return now() - start;
}

static double time_column(void *state)
{
    const struct results *r = state;
    const struct ump_column column = UMP_DEVICE_COLUMN(struct bead, amount, r->column);
    const double start = now();

    must(ump_to_arrays(r->chain->order, &column, 1, r->chain->count, r->chain->stream));
    return now() - start;
}

static void check_results(const struct results *r)
{
    const size_t count = r->chain->count;
    float *column = device_fetch(r->column, count * sizeof *column);
    size_t wrong = 0;

    chain_check(r->chain, CHECK_BALANCES);
    for (uint32_t i = 0; i < count; i++)
        wrong += column[i] != amount_at(i);
    free(column);
    if (wrong)
        fail("wrong result: %zu of %zu elements of a column", wrong, count);
    if (r->total != (float)(count % 4))
        fail("wrong result: %zu amounts sum to %g", count, r->total);
    if (r->counts[0] != count / 4 || r->counts[1] != count - count / 4)
        fail("wrong result: %zu amounts count as %u and %u", count, r->counts[0], r->counts[1]);
}

static void run(size_t count, bool shuffled, struct bar scan_bar)
{
    struct chain *chain = chain_create(count, shuffled);
    struct results r = { .chain = chain, .column = device_array(count * sizeof(float)) };
    struct contestant all[] = {
        chain_copier(chain),
        { .name = "scan", .run = time_scan, .state = &r },
        { .name = "reduce", .run = time_reduce, .state = &r },
        { .name = "histogram", .run = time_histogram, .state = &r },
        { .name = "to an array", .run = time_column, .state = &r },
    };

    chain_rank(chain);
    race(all, COUNT_OF(all), 2, settings.repeats);
    check_results(&r);
    for (size_t i = 1; i < COUNT_OF(all); i++) {
        char what[48];

        snprintf(what, sizeof what, "%s, %s order", all[i].name, shuffled ? "random" : "slot");
        report_times(chain_title(what, count), settings.backend, &all[i], &all[0],
                     all[i].run == time_scan ? scan_bar : NO_BAR);
    }
    chain_copier_finish(&all[0]);
    CUDA(cudaFree(r.column));
    chain_destroy(chain);
}

void scan_against_copies(void)
{
    for (unsigned i = 0; i < CHAIN_SIZES; i++) {
        run(chain_size(i), false, i == 1 ? AT_MOST(2) : NO_BAR);
        run(chain_size(i), true, NO_BAR);
    }
}
