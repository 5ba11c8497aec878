/*
 * Runs each workload with the nth CUDA call, kernel, mmap or allocation failing, for every n.
 * It takes [PATTERN], and prints TAP. FAILING_LONG=1 adds workloads, machines and errors.
 */
#include "workloads.h"

#include "base/util.h"
#include "config.h"
#include "tests/fake_cuda/double.h"
#include "tests/support/folder.h"
#include <fnmatch.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of one workload with one kind of fault, before the rest are skipped. */
#define MOST_FINDINGS 2
#define SECONDS_TO_HANG 60

#define LAUNCHES(name)                               \
    {                                                \
        "launches-" name, launches, .policy = (name) \
    }
#define LIMITED(name, only)                                                              \
    {                                                                                    \
        "limited-" name, launches, .policy = (name), .limit = "14K", .long_only = (only) \
    }

static const struct workload workloads[] = {
    { "start-up", start_up, .from_cold = true },
    LAUNCHES("auto"),
    LAUNCHES("demand"),
    LAUNCHES("prefetch"),
    LAUNCHES("resident"),
    LAUNCHES("read-mostly"),
    LAUNCHES("zero-copy"),
    LAUNCHES("stream"),
    LIMITED("auto", false),
    LIMITED("demand", false),
    LIMITED("prefetch", true),
    LIMITED("resident", true),
    LIMITED("read-mostly", true),
    LIMITED("zero-copy", true),
    LIMITED("stream", true),
    { "eviction", eviction, .policy = "prefetch", .limit = "20K", .must_map = true },
    { "large-pool", large_pool, .policy = "prefetch", .mirror_only = true },
    { "brackets", brackets, .needs_gpu = true },
    { "breeding", .run = breeding },
    { "orders", .run = orders },
    { "scans", .run = scans },
    { "arrays", arrays, .needs_gpu = true },
    { "sorting", .run = sorting },
    { "grouping", .run = grouping },
    { "compaction", .run = compaction },
    { "import", .run = import_and_export },
    { "heap", heap_blocks, .from_cold = true, .must_map = true, .uses_heap = true },
    { "ensemble", ensemble, .salvage = salvage_checkpoint },
    { "saving", save_and_load, .salvage = salvage_pool_file },
};

struct machine {
    const char *name, *backend;
    const char *option, *value;
    enum dbl_profile profile;
    bool other_pointers, other_error;
};

#define USUAL_MACHINES 3

static const struct machine machines[] = {
    { "host", .backend = "host" },
    { "mirror", .backend = "mirror" },
    { "managed", .backend = "managed" },
    { "mirror-other-errors", "mirror", .other_error = true },
    { "managed-other-errors", "managed", .other_error = true },
    { "mirror-other-pointers", "mirror", .other_pointers = true },
    { "managed-windows", "managed", .profile = DBL_WINDOWS },
    { "mirror-checked", "mirror", .option = "UMPOOL_CHECK", .value = "1" },
    { "mirror-traced", "mirror", .option = "UMPOOL_TRACE", .value = "/dev/null" },
};

static const struct sweep {
    const char *name;
    enum victim victim;
    enum course course;
} sweeps[] = {
    { "CUDA call, once", CUDA_CALL, ONCE },
    { "CUDA call, until noticed", CUDA_CALL, UNTIL_NOTICED },
    { "CUDA call, for good", CUDA_CALL, FOR_GOOD },
    { "CUDA call, sticky", CUDA_CALL, STICKY },
    { "kernel", KERNEL, STICKY },
    { "mmap, once", MAPPING, ONCE },
    { "mmap, until noticed", MAPPING, UNTIL_NOTICED },
    { "mmap, for good", MAPPING, FOR_GOOD },
    { "allocation, once", ALLOCATION, ONCE },
    { "allocation, until noticed", ALLOCATION, UNTIL_NOTICED },
    { "allocation, for good", ALLOCATION, FOR_GOOD },
};

/* Runs are in child processes, so that a crash is a finding like any other. */
static struct share {
    struct record record;
    struct fault fault; /* the one that is being tried */
    bool swept;
    unsigned endings[ENDINGS], tests, findings;
} * shared;

static void set_option(const char *name, const char *value)
{
    if (name && value)
        setenv(name, value, 1);
}

static struct dbl_config set_up(const struct workload *workload, const struct machine *machine)
{
    struct dbl_config config = dbl_default_config();

    config.profile = machine->profile;
    config.can_use_host_pointer = !machine->other_pointers;
    set_option("UMPOOL_BACKEND", machine->backend);
    set_option("UMPOOL_POLICY", workload->policy);
    set_option("UMPOOL_DEVICE_LIMIT", workload->limit);
    set_option("UMPOOL_CHUNK", workload->run == large_pool ? "1M" : "4K");
    set_option("UMPOOL_RESERVE", workload->run == large_pool ? "16M" : "64K");
    set_option("UMPOOL_NUMA", "off");
    set_option(machine->option, machine->value);
    omp_set_num_threads(1);
    return config;
}

/* From shared->fault on. The heap cannot start afresh, so it gets one run in each process. */
static _Noreturn void run_some(const struct workload *workload, const struct machine *machine)
{
    const struct dbl_config config = set_up(workload, machine);

    if (enter_new_folder(NULL))
        _exit(EXIT_FAILURE);
    do {
        alarm(SECONDS_TO_HANG);
        dbl_reset(&config);

        const enum ending ending = run_once(workload, shared->fault, &shared->record);

        shared->swept = ending == NOT_REACHED;
        shared->endings[ending]++;
        shared->fault.n++;
    } while (!shared->swept && !workload->uses_heap);
    if (remove_folder(NULL))
        _exit(EXIT_FAILURE);
    /* Only a plain exit runs LeakSanitizer, which is too slow for every run. */
    (shared->swept ? exit : _exit)(EXIT_SUCCESS);
    abort();
}

/* Returns the number of findings. */
static unsigned sweep(const struct workload *workload, const struct machine *machine,
                      const char *name, struct fault first)
{
    unsigned findings = 0;

    shared->fault = first;
    for (shared->swept = false; !shared->swept && findings < (first.n ? MOST_FINDINGS : 1);) {
        int status = -1;

        fflush(stdout);

        const pid_t child = fork();

        if (!child)
            run_some(workload, machine);
        if (child > 0 && waitpid(child, &status, 0) == child && !status)
            continue;
        printf("#   that was %s/%s: %s, n = %u%s%s\n", workload->name, machine->name, name,
               shared->fault.n++, WIFSIGNALED(status) ? ": " : "",
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
        findings++;
    }
    return findings;
}

static unsigned points_tried(void)
{
    unsigned points = 0;

    for (enum ending ending = UNNOTICED; ending < ENDINGS; ending++)
        points += shared->endings[ending];
    return points;
}

static unsigned test(const struct workload *workload, const struct machine *machine)
{
    const struct fault none = { ALLOCATION, ONCE, 0, false };
    unsigned findings = 0;

    shared->record = (struct record){ 0 };
    /* The heap may fall back on plain or mapped memory, and then keeps what the mirror would. */
    if (workload->uses_heap && strcmp(machine->backend, "host"))
        findings += sweep(workload, &machines[1], "no fault", none);
    if (findings || sweep(workload, machine, "no fault", none))
        return 1;
    for (const struct sweep *s = sweeps; s < sweeps + UMP_COUNT(sweeps); s++)
        findings += sweep(workload, machine, s->name,
                          (struct fault){ s->victim, s->course, 1, machine->other_error });
    return findings;
}

static bool applies(const struct workload *workload, const struct machine *machine, bool is_long)
{
    if ((workload->long_only && !is_long) ||
        (workload->mirror_only && strcmp(machine->backend, "mirror")))
        return false;
    if (!strcmp(machine->backend, "host"))
        return !workload->needs_gpu && !workload->limit;
    return UMP_HAVE_MANAGED || strcmp(machine->backend, "managed");
}

static void test_half(size_t half, const char *pattern)
{
    const bool is_long = getenv("FAILING_LONG");
    const size_t machine_count = is_long ? UMP_COUNT(machines) : USUAL_MACHINES;

    for (size_t i = half; i < UMP_COUNT(workloads) * machine_count; i += 2) {
        const struct workload *workload = &workloads[i / machine_count];
        const struct machine *machine = &machines[i % machine_count];
        const unsigned before = points_tried();
        char name[80];

        snprintf(name, sizeof name, "%s/%s", workload->name, machine->name);
        if (!applies(workload, machine, is_long) || fnmatch(pattern, name, 0))
            continue;

        const unsigned found = test(workload, machine), points = points_tried() - before;

        printf("%s - %s\n# %u points\n", found || !points ? "not ok" : "ok", name, points);
        fflush(stdout);
        shared->tests++;
        shared->findings += found + !points;
    }
}

static void report(const struct share *other)
{
    const unsigned *ended = shared->endings;

    shared->findings += other->findings;
    for (size_t i = 0; i < ENDINGS; i++)
        shared->endings[i] += other->endings[i];
    printf("1..%u\n# %u failure points tried, with %u findings\n"
           "# right result: %u with no error, %u at the next try; a clear error: %u\n"
           "# reported lost: %u with the GPU, %u half done while refusals went on\n",
           shared->tests + other->tests, points_tried(), shared->findings, ended[UNNOTICED],
           ended[RECOVERED], ended[REFUSED], ended[LOST], ended[HALF_DONE]);
}

/* Two processes share the tests. */
int main(int argc, char **argv)
{
    int status;

    /* Replacing a file on a disk takes longer than all the rest of a run. */
    if (!access("/dev/shm", W_OK))
        setenv("TMPDIR", "/dev/shm", 0);
    shared =
        mmap(NULL, 2 * sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    const pid_t other = shared == MAP_FAILED ? -1 : fork();

    if (other < 0)
        return EXIT_FAILURE;
    shared += !other;
    test_half(!other, argc > 1 ? argv[1] : "*");
    if (!other)
        return EXIT_SUCCESS;
    if (waitpid(other, &status, 0) != other || status)
        return EXIT_FAILURE;
    report(shared + 1);
    return shared->findings ? EXIT_FAILURE : EXIT_SUCCESS;
}
