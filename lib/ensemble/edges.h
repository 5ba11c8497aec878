/* Where the bins of a histogram lie. */
#pragma once

#include <stdint.h>

/* Units in 1. It is exactly 1000 for a resolution of 0.001, and 1 for none. */
double ump_scale_of(double resolution);

/* value * scale, or the whole number that it misses only because both are binary fractions. */
double ump_in_units(double value, double scale);

/* Edge i is (low * (bins - i) + high * i) / (bins * scale). */
struct ump_edges {
    double low, high, scale;
    uint32_t bins;
};

/* Ends that are short decimals give the edges that a person would write: 0.3, not 3 * 0.1. */
struct ump_edges ump_edges_of(double low, double high, uint32_t bins);
double ump_edge(const struct ump_edges *edges, uint32_t index);
