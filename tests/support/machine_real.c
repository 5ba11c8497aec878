#include "machine.h"

#include "tests/support/fixture.h"

const struct target machine_targets[] = {
    { "", "host" }, { "", "mirror" }, { "", "managed" }, { NULL, NULL }
};

bool machine_offers(const char *backend)
{
    return backend_is_here(backend);
}

void machine_begin(const struct target *target)
{
    (void)target;
}

void machine_end(void)
{
    /* Leaks and misuse of the real runtime are for compute-sanitizer to find. */
}

uint64_t machine_bytes_moved(void)
{
    return 0;
}
