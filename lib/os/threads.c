/*
 * OpenMP's settings say how many threads to use and where, but the threads are the library's own.
 * OpenMP ends the process if it cannot start one, and ends a loop only when each has had a turn on
 * a core. Here a loop waits only for the pieces that were taken.
 */
#include "os/threads.h"

#include "base/log.h"
#include "base/text.h"
#include "os/pages.h"
#include "os/process.h"
#include <ctype.h>
#include <fenv.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Of the addresses left under ulimit -v or -d. */
#define STACKS_SHARE 4

/* Enough to even out holes and slow nodes. */
#define PIECES_PER_THREAD 8

/* About what it takes to wake a thread: less work is not shared, and no thread polls for longer. */
#define WAKE_SECONDS 50e-6

/* After this an idle worker ends, and one that could not start is tried again. */
#define REST_SECONDS 1

/* A loop that workers may join. It lies on its caller's stack. */
struct offer {
    const struct ump_loop *loop;
    struct offer *older;
    size_t piece;
    int threads, joined;
    atomic_int working;
    fenv_t arithmetic; /* the caller's rounding mode, or results would depend on the thread */
    cpu_set_t cpus;    /* where the caller may run */
    atomic_size_t next;
};

static struct crew {
    pthread_mutex_t lock;
    pthread_cond_t offered, finished;
    struct offer *newest;
    atomic_uint offers; /* ever made */
    int workers;
    double next_start;
} crew = { .lock = PTHREAD_MUTEX_INITIALIZER,
           .offered = PTHREAD_COND_INITIALIZER,
           .finished = PTHREAD_COND_INITIALIZER };

/* In OMP_STACKSIZE, a bare number is of KiB. */
static size_t stack_bytes(void)
{
    const char *asked = getenv("OMP_STACKSIZE");
    size_t usual = 8 * UMP_MIB;
    pthread_attr_t attributes;
    uint64_t bytes;

    if (asked && ump_text_size(ump_text_of(asked), &bytes) && bytes)
        return isdigit((unsigned char)asked[strlen(asked) - 1]) ? bytes * UMP_KIB : bytes;
    if (!pthread_getattr_default_np(&attributes)) {
        pthread_attr_getstacksize(&attributes, &usual);
        pthread_attr_destroy(&attributes);
    }
    return usual;
}

static int affordable(int wanted)
{
    const size_t stacks = ump_pages_left() / STACKS_SHARE / ump_max(stack_bytes(), 1);
    const int threads = (int)ump_min((size_t)wanted, stacks + 1);

    if (threads < wanted)
        ump_log(UMP_LOG_INFO, "ulimit -v or -d leaves room for %d of %d threads", threads, wanted);
    return threads;
}

int ump_cpu_threads(void)
{
    static _Thread_local int wanted = 1, granted = 1;

    if (ump_process_forked_from_threads() || omp_get_active_level() >= omp_get_max_active_levels())
        return 1;

    const int most = (int)ump_min((size_t)omp_get_max_threads(), (size_t)omp_get_thread_limit());

    if (most != wanted)
        granted = affordable(wanted = most);
    return granted;
}

static void take_pieces(struct offer *offer)
{
    const struct ump_loop *loop = offer->loop;

    for (size_t first; (first = atomic_fetch_add(&offer->next, offer->piece)) < loop->count;)
        loop->run(loop->context, first, ump_min(first + offer->piece, loop->count));
}

/* OMP_PROC_BIND ties the caller to one place, which its workers must not crowd into. */
static void move_to_seat(const struct offer *offer, int seat, cpu_set_t *current)
{
    const int places = omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
    cpu_set_t wanted = offer->cpus;

    if (places) {
        const bool close = offer->threads <= places && omp_get_proc_bind() != omp_proc_bind_spread;
        const int place = close ? seat : seat * places / offer->threads;
        const int count = omp_get_place_num_procs(place);
        int ids[CPU_SETSIZE];

        CPU_ZERO(&wanted);
        if (count <= CPU_SETSIZE)
            omp_get_place_proc_ids(place, ids);
        for (int i = 0; count <= CPU_SETSIZE && i < count; i++)
            CPU_SET(ids[i], &wanted);
    }
    if (!CPU_EQUAL(&wanted, current))
        sched_setaffinity(0, sizeof wanted, &wanted);
    *current = wanted;
}

static struct offer *open_offer(void)
{
    struct offer *offer = crew.newest;

    while (offer && (offer->joined + 1 == offer->threads || offer->next >= offer->loop->count))
        offer = offer->older;
    return offer;
}

/* With the lock held. NULL after a long rest. Loops often come in a row, so it polls at first. */
static struct offer *await_offer(void)
{
    struct offer *offer = open_offer();
    const unsigned seen = crew.offers;
    struct timespec deadline;

    if (offer)
        return offer;
    pthread_mutex_unlock(&crew.lock);
    for (const double end = ump_seconds() + WAKE_SECONDS; crew.offers == seen;)
        if (ump_seconds() > end)
            break;
    pthread_mutex_lock(&crew.lock);
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += REST_SECONDS;
    while (!(offer = open_offer()))
        if (pthread_cond_clockwait(&crew.offered, &crew.lock, CLOCK_MONOTONIC, &deadline))
            return open_offer();
    return offer;
}

static void *work(void *unused)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    pthread_mutex_lock(&crew.lock);
    for (struct offer *offer; (offer = await_offer());) {
        const int seat = ++offer->joined;

        offer->working++;
        pthread_mutex_unlock(&crew.lock);
        move_to_seat(offer, seat, &cpus);
        fesetenv(&offer->arithmetic);
        take_pieces(offer);

        /* The offer may be gone straight after this. */
        const bool last = --offer->working == 0;

        pthread_mutex_lock(&crew.lock);
        if (last)
            pthread_cond_broadcast(&crew.finished);
    }
    crew.workers--;
    pthread_mutex_unlock(&crew.lock);
    return unused;
}

/* With the lock held. Whichever limit refuses a thread, the loop goes on with those there are. */
static void start_workers(int wanted)
{
    pthread_attr_t attributes;
    pthread_t thread;

    if (crew.workers >= wanted || ump_seconds() < crew.next_start || pthread_attr_init(&attributes))
        return;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stack_bytes());
    while (crew.workers < wanted && !pthread_create(&thread, &attributes, work, NULL))
        crew.workers++;
    pthread_attr_destroy(&attributes);
    if (crew.workers < wanted)
        crew.next_start = ump_seconds() + REST_SECONDS;
}

static void publish(struct offer *offer)
{
    pthread_mutex_lock(&crew.lock);
    start_workers(offer->threads - 1);
    offer->older = crew.newest;
    crew.newest = offer;
    crew.offers++;
    pthread_mutex_unlock(&crew.lock);
    for (int i = 1; i < offer->threads; i++)
        pthread_cond_signal(&crew.offered);
}

static void withdraw(struct offer *offer)
{
    struct offer **link = &crew.newest;
    int cancellation;

    for (const double end = ump_seconds() + WAKE_SECONDS; offer->working;)
        if (ump_seconds() > end)
            break;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&crew.lock);
    while (*link != offer)
        link = &(*link)->older;
    *link = offer->older;
    while (offer->working)
        pthread_cond_wait(&crew.finished, &crew.lock);
    pthread_mutex_unlock(&crew.lock);
    pthread_setcancelstate(cancellation, NULL);
}

/* Runs the indices from `first` on. Returns the seconds that took, apart from waking workers. */
static double share(const struct ump_loop *loop, size_t first, size_t threads)
{
    const size_t left = loop->count - first;
    struct offer offer = { .loop = loop,
                           .piece = ump_clamp(left / threads / PIECES_PER_THREAD, 1,
                                              loop->longest_piece),
                           .threads = (int)ump_min(threads, left),
                           .next = first };

    fegetenv(&offer.arithmetic);
    sched_getaffinity(0, sizeof offer.cpus, &offer.cpus);
    publish(&offer);

    const double began = ump_seconds();

    take_pieces(&offer);
    withdraw(&offer);
    return ump_seconds() - began;
}

/* Runs growing pieces until it has taken long. Returns how many indices it ran. */
static size_t start_alone(const struct ump_loop *loop, bool *slow)
{
    const double deadline = ump_seconds() + WAKE_SECONDS;
    const size_t longest = ump_ceil_div(loop->count, PIECES_PER_THREAD);
    size_t done = 0;

    while (done < loop->count && !*slow) {
        const size_t end = ump_min(done + ump_clamp(done, 1, longest), loop->count);

        loop->run(loop->context, done, end);
        done = end;
        *slow = ump_seconds() > deadline;
    }
    return done;
}

void ump_run_loop(const struct ump_loop *loop)
{
    /* Bodies that were slow last time, for which even one index alone would be too long a wait. */
    static _Thread_local uintptr_t slow_bodies[31];
    uintptr_t *remembered = &slow_bodies[loop->body % UMP_COUNT(slow_bodies)];
    const size_t threads = loop->count > 1 ? (size_t)ump_cpu_threads() : 1;

    if (threads == 1) {
        loop->run(loop->context, 0, loop->count);
    } else if (loop->large) {
        share(loop, 0, threads);
    } else {
        bool slow = false;
        const size_t done = *remembered == loop->body ? 0 : start_alone(loop, &slow);

        if (done < loop->count)
            slow |= share(loop, done, threads) > WAKE_SECONDS;
        if (slow || *remembered == loop->body)
            *remembered = slow ? loop->body : 0;
    }
}

struct parts {
    ump_part_fn *run;
    const void *context;
};

static void run_parts(const void *context, size_t first, size_t end)
{
    const struct parts *parts = context;

    for (size_t part = first; part < end; part++)
        parts->run(parts->context, part);
}

void ump_each_part(ump_part_fn *run, const void *context, size_t parts, bool serial)
{
    const struct parts each = { run, context };

    if (serial)
        run_parts(&each, 0, parts);
    else
        ump_run_loop(&(struct ump_loop){ run_parts, &each, parts, 1, .large = true });
}
