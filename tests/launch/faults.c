/*
 * Kernels that fault. CUDA cannot be used again in a process after that, so the program runs itself
 * once for each test, with FAULT_TEST naming it.
 */
#include "faults.h"

#include "tests/support/fixture.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* 1 MiB, or 16 chunks. */
#define NODES 65535

static const struct ump_list whole_list = { 1, NODES };

static struct ump_pool *open_mines(const char *name)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct mine, next);
    struct ump_list list = UMP_LIST_INIT;
    struct ump_pool *pool;

    config.max_nodes = NODES + 1;
    pool = pool_open(config, name);
    for (ump_ref ref = 1; ref <= NODES; ref++) {
        assert_int_equal(ump_alloc(pool), ref);
        UMP_AT(struct mine, pool, ref)->value = ref;
        assert_ok(ump_list_append(pool, &list, ref));
    }
    return pool;
}

static void assert_intact(struct ump_pool *pool, uint64_t added)
{
    ump_ref seen = 0;

    UMP_FOREACH (const struct mine, mine, pool, &whole_list)
        assert_int_equal(mine->value, ++seen + added);
    assert_int_equal(seen, NODES);
    assert_false(stats_of(pool).lost);
}

static void assert_lost(struct ump_pool *pool)
{
    struct mine mine;
    double sum;

    assert_null(UMP_AT(const struct mine, pool, 1));
    assert_status(ump_last_error(), UMP_ERR_LOST);
    assert_null(UMP_AT(struct mine, pool, NODES));
    UMP_FOREACH (const struct mine, stale, pool, &whole_list)
        fail();
    assert_true(stats_of(pool).lost);
    assert_int_equal(ump_alloc(pool), UMP_NIL);
    assert_status(ump_free(pool, 1), UMP_ERR_LOST);
    assert_status(ump_node_read(pool, 1, &mine), UMP_ERR_LOST);
    assert_status(ump_sum(pool, UMP_FIELD(struct mine, value), &sum), UMP_ERR_LOST);
    assert_status(trap_in_map(pool, UMP_NIL), UMP_ERR_LOST);
    assert_status(pool_close(pool), UMP_ERR_LOST);
}

/* The fault may come to light before the call that queued it returns. */
static void assert_queued(ump_status status)
{
    if (status != UMP_OK)
        assert_status(status, UMP_ERR_LOST);
}

static void assert_wait_fails(void)
{
    assert_status(ump_wait(), UMP_ERR_LOST);
    assert_true(claim_errors() > 0);
    assert_status(ump_wait(), UMP_ERR_LOST);
    assert_int_equal(claim_errors(), 0);
}

CASE(in_a_map)
{
    struct ump_pool *victim = open_mines("victim");

    assert_queued(trap_in_map(victim, NODES / 2));
    assert_wait_fails();
    assert_lost(victim);
}

CASE(found_by_asking_for_a_pointer)
{
    struct ump_pool *victim = open_mines("victim");

    assert_queued(trap_in_map(victim, NODES / 2));
    assert_lost(victim);
    assert_status(ump_wait(), UMP_ERR_LOST);
}

CASE(in_a_middle_chunk)
{
    struct ump_pool *victim = open_mines("victim");

    assert_ok(trap_in_map(victim, UMP_NIL));
    assert_int_equal(stats_of(victim).streamed_launches, 1);
    assert_intact(victim, 1);
    UMP_AT(struct mine, victim, 1)->value = 0;
    assert_queued(trap_in_map(victim, NODES / 2));
    assert_lost(victim);
    assert_status(ump_wait(), UMP_ERR_LOST);
}

CASE(in_a_for_each)
{
    struct ump_pool *first = open_mines("first"), *second = open_mines("second");
    struct ump_pool *away = open_mines("away");

    assert_ok(trap_in_map(away, UMP_NIL));
    assert_ok(ump_wait());
    assert_queued(trap_in_each(UMP_USES(UMP_UPDATES(first), UMP_WRITES(second)), NODES));
    assert_wait_fails();
    assert_lost(first);
    assert_lost(second);
    assert_lost(away);
}

CASE(spares_a_mirror_that_was_only_read)
{
    struct ump_pool *victim = open_mines("victim"), *table = open_mines("table");

    assert_queued(trap_in_each(UMP_USES(UMP_UPDATES(victim), UMP_READS(table)), 1));
    assert_wait_fails();
    assert_lost(victim);
    assert_intact(table, 0);
    assert_ok(pool_close(table));
}

CASE(in_a_bracket)
{
    struct ump_pool *victim = open_mines("victim");
    struct ump_bracket bracket;

    assert_ok(ump_begin(&bracket, UMP_USES(UMP_UPDATES(victim)), NULL));
    queue_trap();
    assert_queued(ump_end(&bracket));
    assert_wait_fails();
    assert_lost(victim);
}

/* The row is the policy. */
/* clang-format off */
#define UNDER(policy, applies, name) { #name ":" policy, name, applies, policy }
/* clang-format on */

CASE_FILE("faults", UNDER("prefetch", NULL, in_a_map), UNDER("zero-copy", NULL, in_a_map),
          UNDER("auto", NULL, found_by_asking_for_a_pointer),
          UNDER("stream", NULL, in_a_middle_chunk), UNDER("prefetch", NULL, in_a_for_each),
          UNDER("auto", NULL, in_a_bracket),
          UNDER("read-mostly", on_mirror, spares_a_mirror_that_was_only_read))

static void run_here(const struct test_case *test_case, const struct setting *setting)
{
    struct ump_pool *unused, *returned;

    fixture_begin(setting->backend);
    set_option("UMPOOL_POLICY", test_case->row);
    set_option("UMPOOL_CHUNK", "64K");
    unused = open_mines("unused");
    returned = open_mines("returned");
    assert_ok(trap_in_map(returned, UMP_NIL));
    assert_intact(returned, 1);

    test_case->run(setting);

    assert_intact(unused, 0);
    assert_intact(returned, 1);
    assert_ok(ump_free(returned, must_alloc(returned)));
    assert_ok(pool_close(unused));
    assert_ok(pool_close(returned));
}

static void run_in_a_child(const struct test_case *test_case, const struct setting *setting)
{
    char pattern[160], *arguments[] = { "gpu-faults", pattern, NULL };
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;

    snprintf(pattern, sizeof pattern, "%s/faults/%s", setting->name, test_case->name);
    set_option("FAULT_CHILD", "1");
    /* The child's report must stay out of this program's. */
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    fflush(NULL);
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    require(status == 0, "the child's wait status is %#x; see standard error", status);
}

int main(int argc, char **argv)
{
    static const struct setting settings[] = {
        { .name = "mirror", .backend = "mirror" },
        { .name = "managed", .backend = "managed" },
    };
    struct suite suite = { .settings = settings, .setting_count = COUNT_OF(settings) };

    if (getenv("FAULT_CHILD")) {
        unsetenv("CMOCKA_MESSAGE_OUTPUT");
        suite.run = run_here;
    } else {
        suite.offers = backend_is_here;
        suite.run = run_in_a_child;
    }
    return run_suite(&suite, argc, argv);
}
