/* Blocks that pass between threads, threads that exit, and fork. */
#include "tests/support/threads.h"
#include "suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

struct parcel {
    size_t size;
    unsigned char mark;
    unsigned char filling[];
};

static struct parcel *_Atomic shelves[4096];

static struct parcel *wrap(struct parcel *old, uint64_t *seed)
{
    const unsigned bits = random_below(seed, 64) ? 8 : 8 + random_below(seed, 13);
    const size_t size = random_below(seed, (size_t)1 << bits), bytes = sizeof *old + size;
    struct parcel *parcel;

    if (old)
        parcel = ump_realloc(old, bytes);
    else if (size % 8)
        parcel = size % 8 == 1 ? ump_calloc(bytes, 1) : ump_malloc(bytes);
    else
        parcel = ump_aligned_alloc((size_t)1 << random_below(seed, 12), bytes);
    if (parcel) {
        parcel->size = size;
        parcel->mark = (unsigned char)random_next(seed);
        memset(parcel->filling, parcel->mark, size);
    }
    return parcel;
}

static bool intact(const struct parcel *parcel)
{
    return !parcel || (ump_usable_size(parcel) >= sizeof *parcel + parcel->size &&
                       all_bytes_are(parcel->filling, parcel->size, parcel->mark));
}

/* Bursts of taking and of putting, so that stacks overflow and slabs and regions come and go. */
static const char *trade(uint64_t seed, unsigned steps)
{
    for (unsigned step = 0; step < steps; step++) {
        struct parcel *_Atomic *shelf = &shelves[random_below(&seed, COUNT_OF(shelves))];
        struct parcel *parcel = atomic_exchange(shelf, NULL);

        if (!intact(parcel))
            return "a block was overwritten";
        if (step / 8192 % 2 == 0) {
            parcel = wrap(parcel, &seed);
            if (!parcel)
                return "out of memory";
            parcel = atomic_exchange(shelf, parcel);
        }
        ump_free(parcel);
    }
    return ump_last_error() == UMP_OK ? NULL : "a good call was refused";
}

static const char *trade_in_round(unsigned index, void *round)
{
    return trade(*(unsigned *)round * THREADS + index, 40000);
}

static void clear_shelves(void)
{
    for (size_t i = 0; i < COUNT_OF(shelves); i++) {
        assert_true(intact(shelves[i]));
        ump_free(atomic_exchange(&shelves[i], NULL));
    }
}

CASE(threads_trade_blocks_at_random)
{
    for (unsigned round = 0; round < 8; round++)
        run_threads(trade_in_round, &round);
    clear_shelves();
}

static void *in_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    void *result;

    assert_int_equal(pthread_create(&thread, NULL, work, argument), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    return result;
}

static void *allocate_one(void *unused)
{
    (void)unused;
    return ump_malloc(176);
}

CASE(slabs_outlive_their_threads)
{
    void *blocks[200];
    size_t slabs = 1;

    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        assert_non_null(blocks[i] = in_thread(allocate_one, NULL));
        slabs += i && (uintptr_t)blocks[i] >> 16 != (uintptr_t)blocks[i - 1] >> 16;
    }
    assert_in_range(slabs, 1, 10);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        ump_free(blocks[i]);
}

static pthread_key_t late_key;
static unsigned late_calls;

/* It asks to be run again, so it also runs after the heap's own destructor. */
static void destroy_late(void *block)
{
    void *next = ump_malloc(64);

    late_calls += next && ump_usable_size(block);
    ump_free(block);
    if (late_calls % 3)
        pthread_setspecific(late_key, next);
    else
        ump_free(next);
}

static void *set_late_key(void *unused)
{
    pthread_setspecific(late_key, ump_malloc(64));
    return unused;
}

CASE(late_destructors_may_allocate)
{
    assert_int_equal(pthread_key_create(&late_key, destroy_late), 0);
    for (unsigned i = 0; i < 10; i++)
        in_thread(set_late_key, NULL);
    assert_int_equal(late_calls, 30);
    pthread_key_delete(late_key);
}

static const char *trade_or_fork(unsigned index, void *done)
{
    const char *problem = NULL;

    for (uint64_t seed = index; index && !problem && !*(atomic_bool *)done; seed += THREADS)
        problem = trade(seed, 10000);
    for (unsigned i = 0; !index && !problem && i < 20; i++) {
        const pid_t child = fork();
        int status;

        if (!child) {
            alarm(60); /* a deadlock should fail, not hang */
            _exit(trade(i, 10000) != NULL);
        }
        if (child < 0 || waitpid(child, &status, 0) != child || status)
            problem = "a child failed";
    }
    *(atomic_bool *)done = true;
    return problem;
}

CASE(children_of_a_busy_process_may_allocate)
{
    atomic_bool done = false;

    run_threads(trade_or_fork, &done);
    clear_shelves();
}

CASE_FILE("threads", ALWAYS(threads_trade_blocks_at_random), ALWAYS(slabs_outlive_their_threads),
          ALWAYS(late_destructors_may_allocate), ALWAYS(children_of_a_busy_process_may_allocate))
