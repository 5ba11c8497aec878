/* The pressure of hard disks, from an ensemble of independent Metropolis runs. */
#include "examples/example.h"
#include "picture.h"
#include "setup.h"

#include <getopt.h>
#include <math.h>

static const char usage[] =
    "usage: particles [OPTION]...\n"
    "\n"
    "Metropolis Monte Carlo of hard disks in a periodic square box. Prints 'pressure VALUE "
    "ERROR':\n"
    "beta P d^2 for disks of diameter d, and its standard error over the replicas.\n"
    "\n"
    "  --disks N     disks in the box (256)\n"
    "  --packing F   the fraction of the box that they cover (0.65)\n"
    "  --replicas N  independent runs, one to a thread (64); a GPU has room for thousands\n"
    "  --settle N    sweeps that each run makes first, of one move for each disk\n"
    "  --sweeps N    sweeps that it then measures\n"
    "  --seed N      of the random numbers (0)\n"
    "  --svg FILE    draw the first run's last configuration\n"
    "\n"
    "Each stage is 5000 sweeps by default, and longer in proportion for fewer than 256 disks.\n"
    "Between packing fractions 0.68 and 0.73, where the crystal melts, it needs many more.\n"
    "Exit status: 0 for success, 1 for a failure, 2 for bad arguments.\n";

#define MOST_DISKS 65536
#define MOST_SWEEPS 1000000
#define LEAST_PACKING 0.001
#define USUAL_DISKS 256
#define USUAL_SWEEPS 5000
#define NOT_GIVEN UINT64_MAX

static double parse_packing(const char *text)
{
    char *end;
    const double packing = strtod(text, &end);

    if (*end || !(packing >= LEAST_PACKING && packing < 1))
        errx(EXIT_USAGE, "--packing must be a number from %g to below 1, not '%s'", LEAST_PACKING,
             text);
    return packing;
}

/* The error depends on the number of moves, so a small box gets as many as the usual one. */
static uint64_t count_moves(uint64_t sweeps, uint64_t disks)
{
    if (sweeps != NOT_GIVEN)
        return sweeps * disks;
    return USUAL_SWEEPS * (disks > USUAL_DISKS ? disks : USUAL_DISKS);
}

static struct request parse_options(int argc, char **argv, const char **picture)
{
    static const struct option options[] = {
        { "disks", required_argument, NULL, 'n' },    { "packing", required_argument, NULL, 'p' },
        { "replicas", required_argument, NULL, 'r' }, { "settle", required_argument, NULL, 'e' },
        { "sweeps", required_argument, NULL, 'w' },   { "seed", required_argument, NULL, 's' },
        { "svg", required_argument, NULL, 'o' },      { NULL, 0, NULL, 0 },
    };
    struct request request = { .disks = USUAL_DISKS, .packing = 0.65, .replicas = 64 };
    uint64_t settle = NOT_GIVEN, sweeps = NOT_GIVEN;

    answer_help(argc, argv, usage, argc);
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'n':
            request.disks = (uint32_t)parse_between("--disks", optarg, 2, MOST_DISKS);
            break;
        case 'p':
            request.packing = parse_packing(optarg);
            break;
        case 'r':
            request.replicas = parse_between("--replicas", optarg, 2, UINT32_MAX);
            break;
        case 'e':
            settle = parse_count("--settle", optarg, MOST_SWEEPS);
            break;
        case 'w':
            sweeps = parse_between("--sweeps", optarg, 1, MOST_SWEEPS);
            break;
        case 's':
            request.seed = parse_count("--seed", optarg, UINT64_MAX);
            break;
        case 'o':
            *picture = optarg;
            break;
        default:
            errx(EXIT_USAGE, "try --help");
        }
    }
    if (optind < argc)
        errx(EXIT_USAGE, "unexpected argument '%s'; try --help", argv[optind]);
    request.settling_moves = count_moves(settle, request.disks);
    request.moves = count_moves(sweeps, request.disks);
    return request;
}

static void report(const struct ump_ensemble *ensemble, const struct model *model)
{
    struct ump_ensemble_info info;
    struct ump_tally excess, accepted;

    must(ump_ensemble_info(ensemble, &info), "describe the run");
    must(ump_ensemble_tally(ensemble, EXCESS_PRESSURE, &excess), "read the pressure");
    must(ump_ensemble_tally(ensemble, ACCEPTED_MOVES, &accepted), "count the moves");
    printf("%" PRIu64 " replicas of %" PRIu32 " disks on the %s in %.2f s\n", excess.count,
           model->disks, info.memory == UMP_TRIAL_HOST ? "CPU" : "GPU", info.seconds);
    printf("acceptance %.4f\n", accepted.mean / (double)model->moves);
    printf("pressure %.6g %.2g\n", model->ideal_pressure + excess.mean,
           sqrt(excess.variance / (double)excess.count));
}

int main(int argc, char **argv)
{
    const char *picture = NULL;
    const struct request request = parse_options(argc, argv, &picture);
    const struct model model = plan_model(&request);
    struct ump_ensemble *ensemble = create_replicas(&request, &model);

    must(ump_ensemble_run(ensemble), "run the replicas");
    report(ensemble, &model);
    if (picture) {
        struct ump_view view;

        must(ump_ensemble_replay(ensemble, 0, &view), "replay the first replica");
        write_picture(picture, &model, view);
    }
    ump_ensemble_destroy(ensemble);
    return close_output();
}
