/* Particles split and die inside a kernel. Their number is checked against the theory. */
#include "cascade.h"
#include "example.h"

#include <math.h>

static const char usage[] =
    "usage: cascade [PARTICLES [GENERATIONS [PERCENT]]]\n"
    "\n"
    "Starts with PARTICLES (100000). In each of GENERATIONS (20), a particle splits in two with a\n"
    "chance of PERCENT (55) in a hundred, and otherwise dies. The number left is compared with\n"
    "the mean of this branching process.\n"
    "Exit status: 0 if it is within 6 standard deviations, 1 if not or for a failure, 2 for bad\n"
    "arguments.\n";

#define MOST_PARTICLES 100000000

struct forecast {
    double mean, variance;
};

/* A particle leaves two with probability p, or none: 2p on average, with variance 4p(1 - p). */
static struct forecast forecast(uint64_t particles, uint64_t generations, double p)
{
    struct forecast f = { (double)particles, 0 };

    while (generations--) {
        f.variance = 4 * p * p * f.variance + 4 * p * (1 - p) * f.mean;
        f.mean *= 2 * p;
    }
    return f;
}

static struct ump_pool *create_particles(uint64_t count)
{
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct particle);
    struct ump_pool *particles;

    config.name = "particles";
    config.max_nodes = 2 * MOST_PARTICLES;
    must(ump_pool_create(&config, &particles), "create the pool");
    for (uint64_t i = 0; i < count; i++) {
        struct particle *p = UMP_AT(struct particle, particles, ump_alloc(particles));

        if (!p)
            must(ump_last_error(), "allocate a particle");
        else
            p->luck = shuffle(i);
    }
    return particles;
}

int main(int argc, char **argv)
{
    answer_help(argc, argv, usage, 3);

    uint64_t count = argc > 1 ? parse_count("PARTICLES", argv[1], MOST_PARTICLES) : 100000;
    const uint64_t generations = argc > 2 ? parse_count("GENERATIONS", argv[2], 100000) : 20;
    const uint32_t percent = argc > 3 ? (uint32_t)parse_count("PERCENT", argv[3], 100) : 55;
    const struct forecast expected = forecast(count, generations, percent / 100.0);

    if (expected.mean > MOST_PARTICLES)
        errx(EXIT_USAGE, "that would make over %d particles; lower an argument", MOST_PARTICLES);

    struct ump_pool *particles = create_particles(count);

    for (uint64_t g = 0; g < generations && count; g++) {
        /* At worst every particle splits. Counting them leaves the nodes on the GPU. */
        must(split_or_die(UMP_USES(UMP_ALLOCATES(particles, count)), percent), "run a generation");
        must(ump_wait(), "run a generation");
        must(ump_pool_count(particles, &count), "count the particles");
    }
    must(ump_pool_destroy(particles), "destroy the pool");

    const double deviation = sqrt(expected.variance);

    if (fabs((double)count - expected.mean) > 6 * deviation)
        errx(EXIT_FAILURE, "%" PRIu64 " particles are too far from the mean of %.1f +- %.1f", count,
             expected.mean, deviation);
    printf("%" PRIu64 " particles after %" PRIu64 " generations; the mean is %.1f +- %.1f\n", count,
           generations, expected.mean, deviation);
    return close_output();
}
