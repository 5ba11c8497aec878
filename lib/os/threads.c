/*
 * OpenMP's settings say how many threads to use and where, but the threads are the library's own.
 * OpenMP aborts if it cannot start a thread, and its barrier waits for threads that are not even
 * scheduled. Here a loop waits only for the workers that took a piece of it.
 */
#include "os/threads.h"

#include "base/log.h"
#include "base/text.h"
#include "os/pages.h"
#include "os/process.h"
#include <ctype.h>
#include <fenv.h>
#include <linux/membarrier.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Stacks may take a quarter of the address space that ulimit -v or -d leaves. */
#define STACKS_SHARE 4

/* Enough to balance the load when some slots are free or some nodes are slow. */
#define PIECES_PER_THREAD 8

/* About what it takes to wake a thread: less work is not shared, and no thread polls for longer. */
#define WAKE_SECONDS 50e-6

/* After this an idle worker ends, and one that could not start is tried again. */
#define IDLE_SECONDS 1

/* A loop that workers may join. It lies on its caller's stack. */
struct job {
    const struct ump_loop *loop;
    struct job *older;
    size_t piece;
    int threads, joined;
    atomic_int working;
    fenv_t float_env; /* the caller's rounding mode, or results would depend on the thread */
    cpu_set_t cpus;   /* where the caller may run */
    atomic_size_t next;
};

static struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t job_posted, finished;
    struct job *newest;
    atomic_uint posted; /* counts jobs, so that a polling worker sees a new one */
    int workers;
    double next_start;
} thread_pool = { .lock = PTHREAD_MUTEX_INITIALIZER,
                  .job_posted = PTHREAD_COND_INITIALIZER,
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

static int threads_within_ulimit(int wanted)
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
        granted = threads_within_ulimit(wanted = most);
    return granted;
}

static void take_pieces(struct job *job)
{
    const struct ump_loop *loop = job->loop;

    for (size_t first; (first = atomic_fetch_add(&job->next, job->piece)) < loop->count;)
        loop->run(loop->context, first, ump_min(first + job->piece, loop->count));
}

/* OMP_PROC_BIND pins the caller to one place, so workers must not inherit its affinity. */
static void set_affinity(const struct job *job, int rank, cpu_set_t *current)
{
    const int places = omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
    cpu_set_t wanted = job->cpus;

    if (places) {
        const bool close = job->threads <= places && omp_get_proc_bind() != omp_proc_bind_spread;
        const int place = close ? rank : rank * places / job->threads;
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

static struct job *joinable_job(void)
{
    struct job *job = thread_pool.newest;

    while (job && (job->joined + 1 == job->threads || job->next >= job->loop->count))
        job = job->older;
    return job;
}

/* With the lock held. NULL after IDLE_SECONDS. Loops often come in a row, so it polls at first. */
static struct job *await_job(void)
{
    struct job *job = joinable_job();
    const unsigned seen = thread_pool.posted;
    struct timespec deadline;

    if (job)
        return job;
    pthread_mutex_unlock(&thread_pool.lock);
    for (const double end = ump_seconds() + WAKE_SECONDS; thread_pool.posted == seen;)
        if (ump_seconds() > end)
            break;
    pthread_mutex_lock(&thread_pool.lock);
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    while (!(job = joinable_job()))
        if (pthread_cond_clockwait(&thread_pool.job_posted, &thread_pool.lock, CLOCK_MONOTONIC,
                                   &deadline))
            return joinable_job();
    return job;
}

static void *work(void *unused)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    pthread_mutex_lock(&thread_pool.lock);
    for (struct job *job; (job = await_job());) {
        const int rank = ++job->joined;

        job->working++;
        pthread_mutex_unlock(&thread_pool.lock);
        set_affinity(job, rank, &cpus);
        fesetenv(&job->float_env);
        take_pieces(job);

        /* The job may be gone straight after this. */
        const bool last = --job->working == 0;

        pthread_mutex_lock(&thread_pool.lock);
        if (last)
            pthread_cond_broadcast(&thread_pool.finished);
    }
    thread_pool.workers--;
    pthread_mutex_unlock(&thread_pool.lock);
    return unused;
}

/* With the lock held. Whichever limit refuses a thread, the loop goes on with those there are. */
static void start_workers(int wanted)
{
    pthread_attr_t attributes;
    pthread_t thread;

    if (thread_pool.workers >= wanted || ump_seconds() < thread_pool.next_start ||
        pthread_attr_init(&attributes))
        return;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stack_bytes());
    while (thread_pool.workers < wanted && !pthread_create(&thread, &attributes, work, NULL))
        thread_pool.workers++;
    pthread_attr_destroy(&attributes);
    if (thread_pool.workers < wanted)
        thread_pool.next_start = ump_seconds() + IDLE_SECONDS;
}

static void publish(struct job *job)
{
    pthread_mutex_lock(&thread_pool.lock);
    start_workers(job->threads - 1);
    job->older = thread_pool.newest;
    thread_pool.newest = job;
    thread_pool.posted++;
    pthread_mutex_unlock(&thread_pool.lock);
    for (int i = 1; i < job->threads; i++)
        pthread_cond_signal(&thread_pool.job_posted);
}

static void withdraw(struct job *job)
{
    struct job **link = &thread_pool.newest;
    int cancellation;

    for (const double end = ump_seconds() + WAKE_SECONDS; job->working;)
        if (ump_seconds() > end)
            break;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&thread_pool.lock);
    while (*link != job)
        link = &(*link)->older;
    *link = job->older;
    while (job->working)
        pthread_cond_wait(&thread_pool.finished, &thread_pool.lock);
    pthread_mutex_unlock(&thread_pool.lock);
    pthread_setcancelstate(cancellation, NULL);
}

/* Runs the indices from `first` on. Returns the seconds that took, apart from waking workers. */
static double run_parallel(const struct ump_loop *loop, size_t first, size_t threads)
{
    const size_t left = loop->count - first;
    struct job job = { .loop = loop,
                       .piece =
                           ump_clamp(left / threads / PIECES_PER_THREAD, 1, loop->longest_piece),
                       .threads = (int)ump_min(threads, left),
                       .next = first };

    fegetenv(&job.float_env);
    sched_getaffinity(0, sizeof job.cpus, &job.cpus);
    publish(&job);

    const double began = ump_seconds();

    take_pieces(&job);
    withdraw(&job);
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
        run_parallel(loop, 0, threads);
    } else {
        bool slow = false;
        const size_t done = *remembered == loop->body ? 0 : start_alone(loop, &slow);

        if (done < loop->count)
            slow |= run_parallel(loop, done, threads) > WAKE_SECONDS;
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

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

bool ump_has_process_barrier(void)
{
    static atomic_long commands; /* negative if the call is refused */

    if (!commands)
        commands = membarrier(MEMBARRIER_CMD_QUERY);
    return commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
}

/* Registering takes milliseconds once there are threads, so only programs that need it pay. */
void ump_process_barrier(void)
{
    while (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) &&
           !membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED))
        continue;
}
