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

CASE(it_works_before_main)
{
    assert_true(ump_usable_size(early) >= 5000);
}

CASE_FILE("main", ALWAYS(it_works_before_main))

int main(int argc, char **argv)
{
    atexit(after_main);
    return run_suite(NULL, argc, argv);
}
