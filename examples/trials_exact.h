/* The exact distribution of bubble sort's swaps, and a histogram's distance from it. */
#pragma once

#include <stdint.h>

#define EXACT_MOST_LENGTH 16
#define EXACT_MOST_SWAPS (EXACT_MOST_LENGTH * (EXACT_MOST_LENGTH - 1) / 2)

struct chances {
    double of[EXACT_MOST_SWAPS + 1];
};

/* For a list of `length` independent draws from `values` equally likely values. */
struct chances exact_swaps(uint32_t length, uint32_t values);

struct fit {
    double chi_square;
    uint32_t freedom;
};

/* Pearson's statistic. Neighbouring bins are pooled until each expects 10 counts. */
struct fit fit_counts(const uint64_t *counts, const double *chances, uint32_t bins);
