/* The heap's allocator, through the public interface, over ordinary memory. */
#include "suite.h"

#include <unistd.h>

static char *early;

__attribute__((constructor)) static void before_main(void)
{
    setenv("UMPOOL_BACKEND", "host", 1);
    early = ump_calloc(1, 5000);
}

static void after_main(void)
{
    early = ump_realloc(early, 40 * MIB);
    if (!early)
        _exit(1);
    ump_free(early);
}

static void it_works_before_main(void **state)
{
    (void)state;
    assert_true(ump_usable_size(early) >= 5000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_works_before_main),
        cmocka_unit_test(nodes_lie_side_by_side),
        cmocka_unit_test(every_size_is_aligned_and_usable),
        cmocka_unit_test(any_power_of_two_aligns),
        cmocka_unit_test(calloc_clears_what_was_used),
        cmocka_unit_test(realloc_keeps_the_contents),
        cmocka_unit_test(small_reallocs_rarely_move),
        cmocka_unit_test(impossible_sizes_are_refused),
        cmocka_unit_test(bad_frees_are_named_and_change_nothing),
        cmocka_unit_test(freed_memory_goes_back),
        cmocka_unit_test(calloc_leaves_fresh_pages_alone),
        cmocka_unit_test(free_blocks_are_never_written),
        cmocka_unit_test(running_out_is_survived),
        cmocka_unit_test(threads_trade_blocks_at_random),
        cmocka_unit_test(slabs_outlive_their_threads),
        cmocka_unit_test(late_destructors_may_allocate),
        cmocka_unit_test(children_of_a_busy_process_may_allocate),
    };

    atexit(after_main);
    select_tests(argc, argv);
    return cmocka_run_group_tests_name("heap", tests, NULL, NULL);
}
