/* A child saves one generation after another, until it is killed. */
#include "suite.h"

#include "base/util.h"
#include "tests/support/random.h"
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILLS 100
#define NODES 100000

static struct ump_pool *pool;
static uint64_t generation;

/* The child's latest generations whose saves began, and ended. */
static struct progress {
    _Atomic uint64_t begun, ended;
} * progress;

static ump_status transfer(ump_status (*call)(const char *, const struct ump_item *, size_t))
{
    const struct ump_item items[] = { UMP_ITEM_POOL("nodes", pool),
                                      UMP_ITEM_DATA("generation", &generation, sizeof generation) };

    return call(PATH, items, COUNT_OF(items));
}

static ump_status save_next(void)
{
    generation++;
    for (ump_ref ref = 1; ref <= NODES; ref++)
        *UMP_AT(uint64_t, pool, ref) = generation << 32 | ref;
    progress->begun = generation;

    const ump_status status = transfer(ump_save);

    progress->ended = generation;
    return status;
}

static void kill_a_saver(double delay)
{
    const pid_t parent = getpid();
    int status;

    progress->begun = progress->ended = generation;

    const pid_t child = fork();

    assert_true(child >= 0);
    if (!child) {
        while (getppid() == parent && !save_next())
            continue;
        _exit(1);
    }
    while (progress->begun == generation) {
        assert_int_equal(waitpid(child, &status, WNOHANG), 0);
        usleep(20);
    }
    usleep((useconds_t)(delay * 1e6));
    assert_int_equal(kill(child, SIGKILL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

CASE(a_kill_leaves_the_old_file_or_the_new)
{
    unsigned kills = 0, left_new = 0;
    uint64_t seed = 1;

    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(progress != MAP_FAILED);
    pool = pool_open((struct ump_pool_config)UMP_POOL_CONFIG_UNLINKED(uint64_t), NULL);
    for (int i = 0; i < NODES; i++)
        must_alloc(pool);
    assert_ok(save_next());

    const double start = ump_seconds();

    assert_ok(save_next());

    const double seconds = ump_seconds() - start;

    /* Only kills that fall within a save count. */
    for (int tries = 0; kills < KILLS; tries++) {
        require(tries < 100 * KILLS, "the kills keep missing the saves");
        kill_a_saver(seconds * random_below(&seed, 1500) / 1000);
        assert_ok(ump_pool_reset(pool));
        assert_ok(transfer(ump_load));
        assert_in_range(generation, progress->ended, progress->begun);
        assert_int_equal(count_of(pool), NODES);
        for (ump_ref ref = 1; ref <= NODES; ref++)
            require(*UMP_AT(const uint64_t, pool, ref) == (generation << 32 | ref),
                    "node %u is from another generation", ref);
        kills += progress->begun != progress->ended;
        left_new += generation != progress->ended;
    }
    printf("# of %u kills within a save, %u left the new file\n", kills, left_new);
    munmap(progress, sizeof *progress);
}

CASE_FILE("kills", ALWAYS(a_kill_leaves_the_old_file_or_the_new))
