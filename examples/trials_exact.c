#include "trials_exact.h"

#define FEWEST_EXPECTED 10

/* A polynomial in q, whose term q^k stands for k pairs out of order. */
typedef struct chances polynomial;

static void add_product(polynomial *sum, const polynomial *a, const polynomial *b, double factor)
{
    for (int i = 0; i <= EXACT_MOST_SWAPS; i++)
        for (int k = 0; a->of[i] != 0 && i + k <= EXACT_MOST_SWAPS; k++)
            sum->of[i + k] += factor * a->of[i] * b->of[k];
}

/*
 * The sort swaps each pair that is out of order once, and no tie. Put j copies of a new greatest
 * value among n places: the pairs that this adds are counted by the Gaussian binomial [n, j].
 */
struct chances exact_swaps(uint32_t length, uint32_t values)
{
    polynomial lists[EXACT_MOST_LENGTH + 1] = { { { 1 } } };
    polynomial binomial[EXACT_MOST_LENGTH + 1][EXACT_MOST_LENGTH + 1] = { { { { 1 } } } };

    for (uint32_t n = 1; n <= length; n++) {
        binomial[n][0].of[0] = 1;
        for (uint32_t j = 1; j <= n; j++) {
            binomial[n][j] = binomial[n - 1][j - 1];
            for (uint32_t k = j; k <= EXACT_MOST_SWAPS; k++)
                binomial[n][j].of[k] += binomial[n - 1][j].of[k - j];
        }
    }
    for (uint32_t value = 0; value < values; value++) {
        for (uint32_t n = length; n > 0; n--) {
            double chance = 1;

            for (uint32_t j = 1; j <= n; j++) {
                chance /= values;
                add_product(&lists[n], &binomial[n][j], &lists[n - j], chance);
            }
        }
    }
    return lists[length];
}

struct fit fit_counts(const uint64_t *counts, const double *chances, uint32_t bins)
{
    struct fit fit = { 0, 0 };
    double all = 0, seen = 0, expected = 0;
    uint32_t pools = 0;

    for (uint32_t i = 0; i < bins; i++)
        all += (double)counts[i];

    double ahead = all;

    for (uint32_t i = 0; i < bins; i++) {
        seen += (double)counts[i];
        expected += all * chances[i];
        ahead -= all * chances[i];
        if (i + 1 == bins || (expected >= FEWEST_EXPECTED && ahead >= FEWEST_EXPECTED)) {
            fit.chi_square += (seen - expected) * (seen - expected) / expected;
            fit.freedom = pools++;
            seen = expected = 0;
        }
    }
    return fit;
}
