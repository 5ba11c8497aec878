/* How many swaps does bubble sort take? Any number of random lists, in constant memory. */
#include "trials.h"
#include "example.h"
#include "examples/trials_digest.h"
#include "ranks.h"
#include "trials_exact.h"

#include <getopt.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>

static const char usage[] =
    "usage: trials --trials N [--seed S] [--length L] [--checkpoint FILE] [--csv | --json]\n"
    "\n"
    "Each trial fills a list with random values from 0 to 99 and bubble-sorts it by relinking.\n"
    "The tally of the swaps goes to stdout, and is the same on any machine. The time, mean and\n"
    "peak memory go to stderr, and up to length 16 its fit to the exact distribution. Under\n"
    "mpirun, the ranks share the trials.\n"
    "\n"
    "  --trials N         how many; may be written like 1e12\n"
    "  --seed S           of the random streams (1)\n"
    "  --length L         of each list (10), at most 1000\n"
    "  --checkpoint FILE  saves to FILE every 5 s and at Ctrl-C, and resumes from it\n"
    "  --csv, --json      in place of a table\n"
    "\n"
    "Exit status: 0 for success, 1 for a failure, 2 for bad arguments.\n";

#define MOST_LENGTH 1000

struct options {
    uint64_t trials, seed;
    uint32_t length;
    const char *checkpoint;
    enum ump_format format;
};

/* Digits, perhaps with a point and an exponent. It is exact, as a double is not above 2^53. */
static bool read_whole(const char *text, uint64_t *number)
{
    const char *point = NULL, *at = text;
    bool fits = true;

    for (*number = 0; (*at >= '0' && *at <= '9') || (*at == '.' && !point); at++) {
        if (*at == '.')
            point = at;
        else
            fits &= !__builtin_mul_overflow(*number, 10, number) &&
                    !__builtin_add_overflow(*number, *at - '0', number);
    }

    long exponent = point ? point + 1 - at : 0;

    if (*at == 'e' || *at == 'E') {
        at += at[1] == '+' ? 2 : 1;

        const size_t digits = strspn(at, "0123456789");

        if (digits < 1 || digits > 2)
            return false;
        exponent += strtol(at, NULL, 10);
        at += digits;
    }
    for (; exponent > 0; exponent--)
        fits &= !__builtin_mul_overflow(*number, 10, number);
    for (; exponent < 0 && *number % 10 == 0; exponent++)
        *number /= 10;
    return fits && !exponent && !*at;
}

static uint64_t parse_trials(const char *text)
{
    uint64_t trials;

    if (!read_whole(text, &trials) || !trials)
        errx(EXIT_USAGE,
             "--trials must be a whole number from 1 to 1.8e19, such as 5000 or 1e12, not '%s'",
             text);
    return trials;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        { "trials", required_argument, NULL, 't' },
        { "seed", required_argument, NULL, 's' },
        { "length", required_argument, NULL, 'l' },
        { "csv", no_argument, NULL, 'c' },
        { "checkpoint", required_argument, NULL, 'k' },
        { "json", no_argument, NULL, 'j' },
        { 0 },
    };
    struct options options = { .seed = 1, .length = 10, .format = UMP_FORMAT_TABLE };

    answer_help(argc, argv, usage, argc);
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 't')
            options.trials = parse_trials(optarg);
        else if (option == 's')
            options.seed = parse_count("--seed", optarg, UINT64_MAX);
        else if (option == 'l')
            options.length = (uint32_t)parse_between("--length", optarg, 1, MOST_LENGTH);
        else if (option == 'k')
            options.checkpoint = optarg;
        else if (option == 'c' || option == 'j')
            options.format = option == 'c' ? UMP_FORMAT_CSV : UMP_FORMAT_JSON;
        else
            errx(EXIT_USAGE, "try --help");
    }
    if (optind < argc)
        errx(EXIT_USAGE, "unexpected argument '%s'; try --help", argv[optind]);
    if (!options.trials)
        errx(EXIT_USAGE, "--trials is needed; try --help");
    return options;
}

static uint32_t pairs_in(uint32_t length)
{
    return length * (length - 1) / 2;
}

static struct ump_ensemble *create_ensemble(const struct options *options, int device)
{
    const uint32_t outcomes = pairs_in(options->length) + 1;
    const struct ump_tally_config tallies[] = {
        [SWAPS] = { .name = "swaps", .high = outcomes, .bins = outcomes },
    };
    struct ump_ensemble_config config = UMP_ENSEMBLE_CONFIG;
    struct ump_ensemble *ensemble;

    config.trials = options->trials;
    config.seed = options->seed;
    config.max_nodes = options->length + 1;
    config.device = device;
    config.tallies = tallies;
    config.tally_count = 1;
    must(bubble_sort(&config, (struct shuffle){ options->length }, &ensemble),
         "create the ensemble");
    return ensemble;
}

static void compare_with_theory(const struct ump_tally *swaps, uint32_t length)
{
    fprintf(stderr, "mean: %.7f", swaps->mean);
    if (swaps->count > 1)
        fprintf(stderr, " +- %.7f", sqrt(swaps->variance / (double)swaps->count));
    fprintf(stderr, "; theory gives %.10g\n", pairs_in(length) * (VALUES - 1.0) / (2 * VALUES));
    if (length > EXACT_MOST_LENGTH)
        return;

    const struct chances exact = exact_swaps(length, VALUES);
    const struct fit fit = fit_counts(swaps->counts, exact.of, swaps->bins);

    if (fit.freedom)
        fprintf(stderr, "chi-square: %.1f for %u degrees of freedom\n", fit.chi_square,
                fit.freedom);
}

static void report(const struct ump_ensemble *ensemble, uint32_t length,
                   const struct ump_progress *progress)
{
    static const char *const places[] = { [UMP_TRIAL_SHARED] = "GPU threads, in shared memory",
                                          [UMP_TRIAL_SLAB] = "GPU threads, in a slab",
                                          [UMP_TRIAL_HOST] = "CPU threads" };
    struct ump_ensemble_info info;
    struct ump_tally swaps;
    struct rusage used;

    must(ump_ensemble_info(ensemble, &info), "describe the ensemble");
    must(ump_ensemble_tally(ensemble, SWAPS, &swaps), "read the tally");
    getrusage(RUSAGE_SELF, &used);
    if (progress->ranks > 1)
        fprintf(stderr, "ranks: %d; threads, batches and memory are rank 0's\n", progress->ranks);
    fprintf(stderr, "time: %.3f s on %u %s; %" PRIu64 " batches, the longest %.0f ms\n",
            progress->seconds, info.threads, places[info.memory], info.batches,
            1e3 * info.longest_batch);
    compare_with_theory(&swaps, length);
    fprintf(stderr,
            "peak memory: %" PRIu64 " bytes on the host and %" PRIu64
            " on the GPU for the ensemble; %.1f MiB for the process\n",
            info.host_bytes, info.device_bytes, (double)used.ru_maxrss / 1024);
}

static bool keep_progress(const struct ump_progress *progress, void *data)
{
    struct ump_progress *latest = data;

    if (!latest->size && progress->resumed)
        fprintf(stderr, "resuming after %" PRIu64 " trials\n", progress->resumed);
    /* Ranks have no terminal for a bar. */
    if (progress->ranks > 1 && progress->rate > 0 && !progress->last)
        fprintf(stderr, "%.1f%% done, %.3g trials/s, %.0f s left\n",
                100 * (double)progress->finished / (double)progress->trials, progress->rate,
                progress->seconds_left);
    *latest = *progress;
    return true;
}

int main(int argc, char **argv)
{
    const struct options options = parse_options(argc, argv);
    int device;
    const int rank = start_ranks(argv, &device);
    struct ump_ensemble *ensemble = create_ensemble(&options, device);
    struct ump_run_config run = UMP_RUN_CONFIG;
    struct ump_progress progress = { 0 };

    run.checkpoint = options.checkpoint;
    run.version = "1";
    run.code = TRIALS_DIGEST; /* trials and trials-mpi are two programs with one trial */
    run.progress = keep_progress;
    run.progress_data = &progress;
    run.progress_seconds = 10;

    const ump_status status = run_on_ranks(ensemble, &run);

    end_ranks();
    /* A shell script that runs this should stop at Ctrl-C too. */
    if (status == UMP_ERR_STOPPED)
        raise(ump_stop_signal());
    if (rank == 0) {
        must(status, "run the trials");
        must(ump_ensemble_write(ensemble, options.format, stdout), "write the tally");
        report(ensemble, options.length, &progress);
    }
    ump_ensemble_destroy(ensemble);
    return close_output();
}
