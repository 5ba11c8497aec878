/* A redirection that did nothing must still show in the statistics, so say that we are here. */
#include <umpool/detail/hooks.h>

__attribute__((constructor)) static void announce(void)
{
    ump_heap_announce_();
}
