#include "run.h"

#include "base/bytes.h"
#include "base/log.h"
#include "base/util.h"
#include "memory/runtime.h"
#include "tests/fake_cuda/double.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A launch's error is returned by the launch, and again by the next wait. */
#define MOST_ERRORS 2

struct world world;

static struct {
    const struct workload *workload;
    struct fault fault;
    struct record *record;
    const char *step;
    bool in_parts, half_done, lost, given_up, said_unpinned;
    unsigned steps, errors, warnings;
    uint64_t results;
    jmp_buf giving_up;
} run;

void complain(const char *format, ...)
{
    va_list arguments;

    printf("# %s failed; at %s: ", damage.function ? damage.function : "nothing", run.step);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf(" [last message: %s]\n", ump_last_message());
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

static void hear(enum ump_log_level level, const char *message, void *data)
{
    (void)data;
    run.warnings += level == UMP_LOG_WARN;
    run.said_unpinned |= level == UMP_LOG_WARN && strstr(message, "cannot page-lock");
}

unsigned warnings_heard(void)
{
    return run.warnings;
}

void result(const void *data, size_t bytes)
{
    run.results = ump_hash(data, bytes, run.results);
}

static bool failed_in(const char *function)
{
    return damage.function && strstr(damage.function, function);
}

/* The library gives up a GPU that it cannot wait for. */
static bool gpu_is_gone(void)
{
    const struct ump_runtime *runtime = ump_runtime_peek();
    const struct ump_device *device =
        runtime && runtime->platform.gpu_count ? runtime->platform.gpus[0].device : NULL;

    run.given_up |= damage.out_of_reach && device && device->failure;
    return context_has_failed() || run.given_up ||
           (damage.function && run.fault.victim == CUDA_CALL && run.fault.course == FOR_GOOD);
}

static void accept_loss(struct ump_pool *pool)
{
    const bool lasting = run.fault.victim == CUDA_CALL && run.fault.course == UNTIL_NOTICED;
    struct ump_stats stats;

    run.half_done |= !gpu_is_gone() && lasting && run.in_parts;
    run.lost = true;
    expect(gpu_is_gone() || run.half_done, "a pool is lost without cause");
    if (pool)
        expect(!ump_pool_stats(pool, &stats) && stats.lost && !UMP_AT(const char, pool, 1),
               "a lost pool still gives nodes");
}

/* A lost pool leaves *hash as it is. */
static void hash_pool(struct ump_pool *pool, uint64_t *hash)
{
    struct ump_view view = { 0 };
    const ump_status status = pool ? ump_host_view(pool, UMP_READ, &view) : UMP_OK;

    if (status) {
        expect(status == UMP_ERR_LOST, "a pool is neither lost nor readable");
        accept_loss(pool);
        return;
    }
    *hash = pool && pool == world.pool[0] ? ump_hash(world.lists, sizeof world.lists, 0) : 0;
    for (ump_ref ref = 1; ref < view.slots; ref++)
        if (ump_view_live(view, ref))
            *hash = ump_hash(view.base + (size_t)ref * view.stride, view.stride, *hash + ref);
}

/* Compares the world with the record of this step's start, or makes that record. */
static void look(void)
{
    struct sight *recorded = &run.record->sights[run.steps - 1], now = *recorded;

    faults_pause(true);
    for (size_t i = 0; i <= POOLS; i++)
        hash_pool(i < POOLS ? world.pool[i] : world.import.pool, &now.pool[i]);
    now.plain = ump_hash(world.plain, world.plain_bytes, 0);
    now.results = run.results;
    if (!run.fault.n)
        *recorded = now;
    for (size_t i = 0; i <= POOLS; i++)
        expect(now.pool[i] == recorded->pool[i], "pool %zu has wrong contents", i);
    expect(now.plain == recorded->plain, "the program's own memory has wrong contents");
    faults_pause(false);
}

void step_begin(const char *text, bool in_parts)
{
    expect(run.steps < MOST_STEPS, "there are too many steps");
    if (run.fault.n)
        expect(run.results == run.record->sights[run.steps].results, "the result is wrong");
    run.steps++;
    run.step = text;
    run.in_parts = in_parts;
    /* Looking moves pools, so a run with a fault does so only after an error and at its end. */
    if (!run.fault.n)
        look();
    ump_record_failure(UMP_OK, true, "%s", "");
}

static void check_error(ump_status status)
{
    const char *message = ump_last_message();
    const bool of_memory = run.fault.victim == MAPPING || run.fault.victim == ALLOCATION;

    expect(context_has_failed() || damage.function, "it fails with no fault");
    expect(status == ump_last_error() && *message, "'%s' comes with no message of its own",
           ump_status_string(status));
    if (of_memory)
        expect(status == UMP_ERR_NOMEM || strstr(message, "memory"), "memory is not blamed");
    else
        expect(status == UMP_ERR_NOMEM || status == UMP_ERR_DEVICE || status == UMP_ERR_LOST ||
                   status == UMP_ERR_UNSUPPORTED,
               "'%s' is misleading", ump_status_string(status));
    if (gpu_is_gone())
        return;
    expect(!failed_in("Advise") && !failed_in("Prefetch"), "a hint cost more than speed");
    expect(!failed_in("cudaHostRegister") || run.workload->must_map,
           "page-locking cost more than speed");
    expect(++run.errors <= MOST_ERRORS, "it goes on failing after the fault has passed");
}

/* As its documents ask, after a failure in an order's algorithm. */
static void mend_order(void)
{
    if (world.order && !ump_order_lists(world.order))
        expect(!ump_order_update(world.order), "the order cannot be updated");
}

bool step_again(ump_status status)
{
    if (!status)
        return false;
    check_error(status);
    if (run.fault.course == FOR_GOOD && run.fault.victim == CUDA_CALL)
        longjmp(run.giving_up, 1);
    if (run.fault.course != FOR_GOOD)
        faults_end();
    if (run.fault.course != ONCE || status == UMP_ERR_LOST)
        look();
    expect(status != UMP_ERR_LOST || gpu_is_gone() || run.lost, "no pool is lost after all");
    if (run.fault.course == FOR_GOOD || run.lost || gpu_is_gone())
        longjmp(run.giving_up, 1);
    mend_order();
    return true;
}

static void check_destroyed(ump_status status)
{
    expect(!status || status == UMP_ERR_LOST, "a pool cannot be destroyed");
    if (status)
        accept_loss(NULL);
}

/* Faults go on through this. */
static void release_world(void)
{
    run.step = "the clean-up";
    ump_order_destroy(world.order);
    ump_moves_destroy(world.moves);
    ump_ensemble_destroy(world.ensemble);
    check_destroyed(ump_pointers_close(&world.import));
    for (size_t i = 0; i < POOLS; i++)
        check_destroyed(ump_pool_destroy(world.pool[i]));
    for (size_t i = 0; i < sizeof world.blocks / sizeof *world.blocks; i++)
        ump_free(world.blocks[i]);

    /* After the shutdown, whose own wait may be refused, there is no device to ask. */
    const bool reachable = !gpu_is_gone() && !damage.out_of_reach;

    expect(!ump_shutdown(), "the library cannot shut down");
    run.given_up |= reachable && damage.out_of_reach;
    faults_end();
    /* The heap's next region is its chance to release those that CUDA would not take back. */
    if (run.workload->uses_heap) {
        ump_free(ump_malloc(OWN_REGION));
        ump_shutdown();
    }
    /* Work that was left queued would now touch memory that has gone. */
    if (!gpu_is_gone())
        cudaDeviceSynchronize();
    if (world.card)
        cudaFree(world.card);
    if (world.stream)
        cudaStreamDestroy(world.stream);
    world = (struct world){ 0 };
}

/* What CUDA refuses to release stays, and so do the addresses that it has page-locked. */
static void check_holdings(struct holdings before)
{
    const struct holdings now = holdings_now();
    struct holdings *kept = &run.record->kept;

    if (!run.fault.n && run.workload->uses_heap) {
        kept->blocks = ump_max(kept->blocks, now.blocks - before.blocks);
        kept->mapped_bytes = ump_max(kept->mapped_bytes, now.mapped_bytes - before.mapped_bytes);
        kept->cuda_objects = ump_max(kept->cuda_objects, now.cuda_objects);
    }

    const bool left_to_cuda = gpu_is_gone() || damage.releases_refused;

    expect(now.blocks <= before.blocks + kept->blocks, "%zu blocks are leaked",
           now.blocks - before.blocks - kept->blocks);
    expect(now.mapped_bytes <= before.mapped_bytes + kept->mapped_bytes ||
               (left_to_cuda && !context_has_failed() && dbl_counters().registered_bytes),
           "%zu mapped bytes are leaked",
           now.mapped_bytes - before.mapped_bytes - kept->mapped_bytes);
    expect(gpu_is_gone() || now.cuda_objects <= kept->cuda_objects + damage.releases_refused,
           "%zu CUDA objects are leaked", now.cuda_objects - kept->cuda_objects);
    /* The double has descriptors of its own for the memory that is left. */
    expect(now.descriptors <= before.descriptors + now.cuda_objects, "a descriptor is leaked");
}

static enum ending ending_of(bool finished)
{
    if (!damage.function)
        return NOT_REACHED;
    if (run.lost)
        return run.half_done ? HALF_DONE : LOST;
    return !finished ? REFUSED : run.errors ? RECOVERED : UNNOTICED;
}

enum ending run_once(const struct workload *workload, struct fault fault, struct record *record)
{
    const struct holdings before = holdings_now();
    volatile bool finished = false;

    memset(&run, 0, sizeof run);
    run.workload = workload;
    run.fault = fault;
    run.record = record;
    run.step = "the start";
    ump_set_log_handler(hear, NULL);
    if (!workload->from_cold)
        expect(!ump_get_system(&(struct ump_system_info){ 0 }), "the library does not start");
    faults_arm(fault);
    if (!setjmp(run.giving_up)) {
        workload->run();
        STEP(ump_wait());
        if (!damage.function || fault.course != FOR_GOOD || fault.victim != CUDA_CALL)
            look();
        finished = true;
    }
    release_world();
    check_holdings(before);
    expect(!dbl_violations(), "the double saw a misuse: %s", dbl_last_violation());
    expect(gpu_is_gone() || !cudaPeekAtLastError(), "an error is left for the program to find");
    expect(!failed_in("cudaHostRegister") || gpu_is_gone() || run.said_unpinned ||
               (workload->uses_heap && run.warnings),
           "refused page-locking goes unmentioned");
    if (workload->salvage)
        workload->salvage();
    return ending_of(finished);
}
