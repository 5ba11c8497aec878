#include "heap/steering.h"

#include "heap/in_flight.h"
#include "heap/lifetime.h"
#include "heap/tracts.h"
#include "memory/registry.h"
#include "memory/runtime.h"
#include <stdlib.h>
#include <string.h>
#include <umpool/detail/hooks.h>

struct moment {
    double wall, cpu;
};

/* Only hooks take the lock, never malloc, so it may be held across the hints. */
static struct {
    pthread_mutex_t lock;
    unsigned generation; /* of the runtime in whose time the policy was chosen */
    ump_policy_function decide;
    bool tracing;
    struct ump_stats stats;
    struct ump_facts facts; /* those that last from one event to the next */

    struct ump_device *device; /* of the latest launch */
    ump_stream stream;
    bool several_streams; /* have had launches since the heap was last all idle */
    bool idle;
    bool looked; /* the host has waited since the last prefetch, and may have fetched pages */
    struct moment waited_at;
    size_t measured_at; /* the size of the heap when the room was measured */
} state = { .lock = PTHREAD_MUTEX_INITIALIZER,
            .stats = { .name = UMP_HEAP_NAME, .chosen = "", .why = "" },
            .idle = true };

static _Atomic uint64_t launches, devices;

static struct moment now(void)
{
    struct timespec cpu;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    return (struct moment){ ump_seconds(), (double)cpu.tv_sec + 1e-9 * (double)cpu.tv_nsec };
}

/* The wall clock counts sleep, and the CPU clock counts every thread and may tick coarsely. */
static double computed_since(struct moment then)
{
    struct moment end = now();
    double wall = end.wall - then.wall, cpu = end.cpu - then.cpu;

    return wall < cpu ? wall : cpu;
}

static void choose_policy(ump_policy_function *decide, const char **name)
{
    if (ump_registry_choose(getenv("UMPOOL_POLICY"), UMP_HEAP_NAME, NULL, decide, name))
        ump_registry_choose(NULL, UMP_HEAP_NAME, NULL, decide, name);
}

/* At a launch and no sooner, so that the program has had time to register policies. */
static void follow_environment(void)
{
    if (state.decide && state.generation == ump_runtime_generation())
        return;
    state.generation = ump_runtime_generation();
    choose_policy(&state.decide, &state.stats.policy);

    const struct ump_runtime *runtime = ump_runtime_hold();

    state.tracing = runtime && runtime->platform.trace.on;
    ump_runtime_let_go();
}

static double trace_start(void)
{
    return state.tracing ? ump_seconds() : 0;
}

static void trace(const char *name, const char *category, double start, size_t bytes,
                  const char *note)
{
    if (!state.tracing)
        return;

    const struct ump_span span = { name,  category, UMP_HEAP_NAME,         note,
                                   bytes, start,    ump_seconds() - start, 0 };
    struct ump_runtime *runtime = ump_runtime_hold();

    if (runtime)
        ump_trace_add(&runtime->platform.trace, &span);
    ump_runtime_let_go();
}

struct extent {
    size_t used, managed, sent;
};

static struct extent measure(const struct ump_tract *tract)
{
    struct extent extent = { 0 };

    for (; tract; tract = tract->next) {
        size_t used = ump_tract_used(tract);

        extent.used += used;
        if (tract->kind != UMP_TRACT_MANAGED)
            continue;
        extent.managed += used;
        extent.sent += ump_min(tract->sent, used);
    }
    return extent;
}

/* Asking is too slow for every launch, so it is done when the heap has changed its size. */
static void measure_room(const struct ump_site *site, struct extent extent)
{
    size_t free_bytes, total_bytes;

    if (extent.managed == state.measured_at ||
        state.device->cuda->memory(&free_bytes, &total_bytes))
        return;
    state.measured_at = extent.managed;
    state.facts.room = ump_min(free_bytes + extent.sent, total_bytes);
    if (site->device_limit)
        state.facts.room = ump_min(state.facts.room, site->device_limit);
}

static struct ump_plan ask_policy(enum ump_event event, struct extent extent)
{
    struct ump_plan plan = { 0 };

    state.facts.event = event;
    state.facts.access = UMP_READ | UMP_WRITE; /* nobody declares less */
    state.facts.host_unseen = true;
    state.facts.bytes = extent.managed ? extent.managed : extent.used;
    state.facts.on_device = extent.managed && extent.sent == extent.managed;
    state.decide(&state.facts, &plan);
    if (plan.prefer != UMP_PREFER_DEVICE && plan.prefer != UMP_PREFER_HOST)
        plan.prefer = UMP_PREFER_ANYWHERE;
    return plan;
}

static void advise(struct ump_tract *tract, const struct ump_plan *plan)
{
    struct ump_region *region = &tract->managed;

    region->stats = &state.stats;
    if (region->device != state.device) {
        ump_backend_managed.advise(region, UMP_PREFER_ANYWHERE, region->read_mostly);
        region->device = state.device;
    }
    ump_backend_managed.advise(region, plan->prefer, plan->read_mostly);
}

static size_t prefetch(struct ump_tract *tract, bool to_device)
{
    size_t used = ump_tract_used(tract), from = to_device && !state.looked ? tract->sent : 0;
    const struct ump_transfer transfer = {
        .to_device = to_device, .offset = from, .bytes = used - from, .stream = state.stream
    };

    if (from >= used)
        return 0;
    ump_backend_managed.move(&tract->managed, &transfer);
    tract->sent = to_device ? used : 0;
    return transfer.bytes;
}

/* Returns the bytes that it prefetched. */
static size_t apply(struct ump_tract *tract, const struct ump_plan *plan, bool to_device)
{
    double start = trace_start();
    size_t moved = 0;

    for (; tract; tract = tract->next) {
        if (tract->kind != UMP_TRACT_MANAGED || !ump_tract_used(tract))
            continue;
        advise(tract, plan);
        if (plan->move != UMP_MOVE_NOTHING)
            moved += prefetch(tract, to_device);
    }
    state.facts.prefer = plan->prefer;
    state.facts.read_mostly = plan->read_mostly;
    *(to_device ? &state.stats.bytes_to_device : &state.stats.bytes_to_host) += moved;
    if (moved)
        trace(to_device ? "to device" : "to host", "move", start, moved, plan->why);
    return moved;
}

static void note_launch(struct ump_tract *tracts, struct ump_device *device, ump_stream stream)
{
    bool elsewhere = device != state.device;

    if (elsewhere) {
        for (; tracts; tracts = tracts->next)
            tracts->sent = 0;
        state.measured_at = 0;
    }
    state.several_streams =
        !state.idle && (state.several_streams || elsewhere || stream != state.stream);
    state.idle = false;
    state.device = device;
    state.stream = stream;

    /* A turn ends at the first synchronisation after it. */
    bool first = !state.facts.turn.launches && state.facts.past_turns;

    state.facts.host_seconds = first ? computed_since(state.waited_at) : 0;
}

static void steer_launch(const struct ump_site *site, struct ump_tract *tracts)
{
    double start = trace_start();
    struct extent extent = measure(tracts);
    struct ump_guard guard;
    bool hints = extent.managed && state.device->traits.concurrent_managed &&
                 !ump_device_enter(state.device, &guard);

    if (hints)
        measure_room(site, extent);
    else if (!state.measured_at)
        state.facts.room = UINT64_MAX; /* nothing will take any */

    struct ump_plan plan = ask_policy(UMP_EVENT_LAUNCH, extent);
    bool moves = plan.move != UMP_MOVE_NOTHING;
    bool can_move = hints && extent.managed <= state.facts.room;

    state.stats.chosen = plan.like ? plan.like : state.stats.policy;
    state.stats.why = plan.why ? plan.why : "";
    state.stats.plans_lowered += moves && (!can_move || plan.move != UMP_MOVE_ALL);
    state.stats.mapped_launches += extent.used > extent.managed;
    if (!can_move)
        plan.move = UMP_MOVE_NOTHING;
    if (hints) {
        apply(tracts, &plan, true);
        ump_device_leave(state.device, &guard);
    }
    if (plan.move != UMP_MOVE_NOTHING)
        state.looked = false;
    state.facts.turn.launches += state.facts.turn.launches < UINT32_MAX;
    state.facts.turn.gpu_wrote = true;
    trace("launch", "launch", start, extent.used, plan.why);
}

static void explain_refusal(const struct ump_site *site, size_t bytes)
{
    const char *why = !site || !site->gpu_refused
                          ? "CUDA would not map it; free some, or keep large host-only buffers off "
                            "the heap with -DUMP_KEEP_LIBC"
                          : "UMPOOL_BACKEND asks for that; add heap=auto to it";
    static atomic_bool told;

    ump_log(atomic_exchange(&told, true) ? UMP_LOG_INFO : UMP_LOG_ERROR,
            "a launch was refused: %s of the heap is ordinary memory, since %s",
            ump_size_text(bytes).text, why);
}

int ump_heap_launching_(int device, struct CUstream_st *stream, bool capturing)
{
    launches++;
    if (device < 0)
        return 0;

    const struct ump_site *site = ump_tracts_catch_up();
    size_t unreachable = ump_tracts_unreachable();
    int error;
    struct ump_device *card = site && site->device ? ump_site_card(device, &error) : NULL;

    /* An error that killed the context is the one to report. */
    if (unreachable && card && site->device->failure)
        return site->device->failure;
    if (unreachable) {
        explain_refusal(site, unreachable);
        return UMP_CUDA_NO_MEMORY;
    }
    if (!card)
        return 0;
    devices |= UINT64_C(1) << device;
    if (capturing || ump_tracts_capturing())
        return 0;
    pthread_mutex_lock(&state.lock);
    follow_environment();

    struct ump_tract *tracts = ump_tracts_visit();

    note_launch(tracts, card, stream);
    steer_launch(site, tracts);
    ump_tracts_end_visit();
    pthread_mutex_unlock(&state.lock);
    return 0;
}

static void end_turn(void)
{
    struct ump_facts *facts = &state.facts;

    memmove(facts->past + 1, facts->past, (UMP_TURNS - 1) * sizeof *facts->past);
    facts->past[0] = facts->turn;
    facts->past[0].host_wrote = true; /* for all we know */
    facts->past_turns += facts->past_turns < UMP_TURNS;
    facts->turn = (struct ump_turn){ 0 };
    state.stats.host_turns++;
    state.looked = true;
    state.waited_at = now();
}

/* The host is about to touch the pages, so it waits for them. */
static void steer_home(void)
{
    struct ump_tract *tracts = ump_tracts_visit();
    struct extent extent = measure(tracts);
    struct ump_plan plan = ask_policy(UMP_EVENT_HOST, extent);
    struct ump_guard guard;

    if (!extent.sent)
        plan.move = UMP_MOVE_NOTHING;
    if (extent.managed && state.device->traits.concurrent_managed &&
        !ump_device_enter(state.device, &guard)) {
        double start = ump_seconds();

        if (apply(tracts, &plan, false)) {
            ump_device_note(state.device, state.device->cuda->stream_sync(state.stream));
            state.stats.seconds_waited += ump_seconds() - start;
        }
        ump_device_leave(state.device, &guard);
    }
    ump_tracts_end_visit();
}

void ump_heap_waited_(enum ump_waited_ what, int device, struct CUstream_st *stream)
{
    if (!ump_lifetime_allows_cuda())
        return;
    ump_in_flight_end(what, device, stream);
    if (!devices)
        return;
    pthread_mutex_lock(&state.lock);

    bool all_done =
        !state.idle && device == state.device->index &&
        (what == UMP_WAITED_DEVICE_ ||
         (what == UMP_WAITED_STREAM_ && !state.several_streams && stream == state.stream));

    if (all_done && !ump_tracts_capturing()) {
        state.idle = true;
        state.stream = stream; /* the launch's may have been destroyed since */
        steer_home();
    }
    if (state.facts.turn.launches)
        end_turn();
    pthread_mutex_unlock(&state.lock);
}

struct ump_stats ump_steering_stats(void)
{
    struct ump_stats stats = state.stats;
    ump_policy_function decide;

    stats.launches = launches;
    if (!stats.policy)
        choose_policy(&decide, &stats.policy);
    return stats;
}

uint64_t ump_steering_devices(void)
{
    return devices;
}

void ump_steering_forget(void)
{
    pthread_mutex_lock(&state.lock);
    state.idle = true;
    pthread_mutex_unlock(&state.lock);
}
